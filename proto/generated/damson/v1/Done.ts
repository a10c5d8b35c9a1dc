// Original file: error.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';

export interface Done {
  'error'?: (_damson_v1_Failure | null);
}

export interface Done__Output {
  'error': (_damson_v1_Failure__Output | null);
}
