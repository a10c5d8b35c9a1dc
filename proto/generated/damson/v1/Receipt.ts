// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface Receipt {
  'error'?: (_damson_v1_Failure | null);
  'number'?: (number | string | Long);
}

export interface Receipt__Output {
  'error': (_damson_v1_Failure__Output | null);
  'number': (number);
}
