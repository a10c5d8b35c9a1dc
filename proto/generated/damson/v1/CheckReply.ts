// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';

export interface CheckReply {
  'error'?: (_damson_v1_Failure | null);
  'isWhole'?: (boolean);
}

export interface CheckReply__Output {
  'error': (_damson_v1_Failure__Output | null);
  'isWhole': (boolean);
}
