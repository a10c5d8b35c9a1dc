// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_WorkfileList_Use {
  'query'?: (string);
  'node'?: (number);
  'files'?: (number | string | Long);
  'bytes'?: (number | string | Long);
  '_query'?: "query";
}

export interface _damson_v1_WorkfileList_Use__Output {
  'query'?: (string);
  'node': (number);
  'files': (number);
  'bytes': (number);
}

export interface WorkfileList {
  'error'?: (_damson_v1_Failure | null);
  'uses'?: (_damson_v1_WorkfileList_Use)[];
}

export interface WorkfileList__Output {
  'error': (_damson_v1_Failure__Output | null);
  'uses': (_damson_v1_WorkfileList_Use__Output)[];
}
