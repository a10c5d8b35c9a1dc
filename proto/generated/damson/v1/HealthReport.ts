// Original file: admin.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { HealthLine as _damson_v1_HealthLine, HealthLine__Output as _damson_v1_HealthLine__Output } from '../../damson/v1/HealthLine.ts';

export interface HealthReport {
  'error'?: (_damson_v1_Failure | null);
  'lines'?: (_damson_v1_HealthLine)[];
}

export interface HealthReport__Output {
  'error': (_damson_v1_Failure__Output | null);
  'lines': (_damson_v1_HealthLine__Output)[];
}
