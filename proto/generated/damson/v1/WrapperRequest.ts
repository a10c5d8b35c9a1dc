// Original file: foreign.proto

import type { ForeignTable as _damson_v1_ForeignTable, ForeignTable__Output as _damson_v1_ForeignTable__Output } from '../../damson/v1/ForeignTable.ts';
import type { WrapperNode as _damson_v1_WrapperNode, WrapperNode__Output as _damson_v1_WrapperNode__Output } from '../../damson/v1/WrapperNode.ts';
import type { CommandEnvironment as _damson_v1_CommandEnvironment, CommandEnvironment__Output as _damson_v1_CommandEnvironment__Output } from '../../damson/v1/CommandEnvironment.ts';
import type { Long } from '@grpc/proto-loader';

export interface WrapperRequest {
  'table'?: (_damson_v1_ForeignTable | null);
  'id'?: (string);
  'sessionId'?: (number | string | Long);
  'nodes'?: (_damson_v1_WrapperNode)[];
  'environment'?: (_damson_v1_CommandEnvironment)[];
}

export interface WrapperRequest__Output {
  'table': (_damson_v1_ForeignTable__Output | null);
  'id': (string);
  'sessionId': (number);
  'nodes': (_damson_v1_WrapperNode__Output)[];
  'environment': (_damson_v1_CommandEnvironment__Output)[];
}
