// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_TaskList_Task {
  'query'?: (string);
  'node'?: (number);
  'slice'?: (number);
  'milliseconds'?: (number | string);
  'rows'?: (number | string | Long);
}

export interface _damson_v1_TaskList_Task__Output {
  'query': (string);
  'node': (number);
  'slice': (number);
  'milliseconds': (number);
  'rows': (number);
}

export interface TaskList {
  'error'?: (_damson_v1_Failure | null);
  'tasks'?: (_damson_v1_TaskList_Task)[];
}

export interface TaskList__Output {
  'error': (_damson_v1_Failure__Output | null);
  'tasks': (_damson_v1_TaskList_Task__Output)[];
}
