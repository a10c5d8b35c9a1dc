// Original file: foreign.proto

import type { ForeignTable as _damson_v1_ForeignTable, ForeignTable__Output as _damson_v1_ForeignTable__Output } from '../../damson/v1/ForeignTable.ts';
import type { WrapperNode as _damson_v1_WrapperNode, WrapperNode__Output as _damson_v1_WrapperNode__Output } from '../../damson/v1/WrapperNode.ts';
import type { ForeignFilter as _damson_v1_ForeignFilter, ForeignFilter__Output as _damson_v1_ForeignFilter__Output } from '../../damson/v1/ForeignFilter.ts';
import type { CommandEnvironment as _damson_v1_CommandEnvironment, CommandEnvironment__Output as _damson_v1_CommandEnvironment__Output } from '../../damson/v1/CommandEnvironment.ts';
import type { Long } from '@grpc/proto-loader';

export interface WrapperScan {
  'table'?: (_damson_v1_ForeignTable | null);
  'id'?: (string);
  'sessionId'?: (number | string | Long);
  'nodes'?: (_damson_v1_WrapperNode)[];
  'columns'?: (number)[];
  'filters'?: (_damson_v1_ForeignFilter)[];
  'limit'?: (number | string);
  'workers'?: (number);
  'environment'?: (_damson_v1_CommandEnvironment)[];
  'asOf'?: (string);
  '_limit'?: "limit";
  '_asOf'?: "asOf";
}

export interface WrapperScan__Output {
  'table': (_damson_v1_ForeignTable__Output | null);
  'id': (string);
  'sessionId': (number);
  'nodes': (_damson_v1_WrapperNode__Output)[];
  'columns': (number)[];
  'filters': (_damson_v1_ForeignFilter__Output)[];
  'limit'?: (number);
  'workers': (number);
  'environment': (_damson_v1_CommandEnvironment__Output)[];
  'asOf'?: (string);
}
