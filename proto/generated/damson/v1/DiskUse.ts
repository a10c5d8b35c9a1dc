// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface DiskUse {
  'error'?: (_damson_v1_Failure | null);
  'size'?: (number | string | Long);
  'free'?: (number | string | Long);
  'stored'?: (number | string | Long);
}

export interface DiskUse__Output {
  'error': (_damson_v1_Failure__Output | null);
  'size': (number);
  'free': (number);
  'stored': (number);
}
