// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface Removal {
  'error'?: (_damson_v1_Failure | null);
  'bytes'?: (number | string | Long);
}

export interface Removal__Output {
  'error': (_damson_v1_Failure__Output | null);
  'bytes': (number);
}
