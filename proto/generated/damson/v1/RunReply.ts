// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { TaskResult as _damson_v1_TaskResult, TaskResult__Output as _damson_v1_TaskResult__Output } from '../../damson/v1/TaskResult.ts';
import type { WholeFrame as _damson_v1_WholeFrame, WholeFrame__Output as _damson_v1_WholeFrame__Output } from '../../damson/v1/WholeFrame.ts';
import type { Long } from '@grpc/proto-loader';

export interface RunReply {
  'error'?: (_damson_v1_Failure | null);
  'result'?: (_damson_v1_TaskResult | null);
  'output'?: (Buffer | Uint8Array | string);
  'frames'?: (_damson_v1_WholeFrame)[];
  'number'?: (number | string | Long);
  '_output'?: "output";
}

export interface RunReply__Output {
  'error': (_damson_v1_Failure__Output | null);
  'result': (_damson_v1_TaskResult__Output | null);
  'output'?: (Buffer);
  'frames': (_damson_v1_WholeFrame__Output)[];
  'number': (number);
}
