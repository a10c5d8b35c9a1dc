// Original file: succession.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';

export interface CarriedBytes {
  'error'?: (_damson_v1_Failure | null);
  'content'?: (Buffer | Uint8Array | string);
}

export interface CarriedBytes__Output {
  'error': (_damson_v1_Failure__Output | null);
  'content': (Buffer);
}
