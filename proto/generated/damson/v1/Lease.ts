// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';

export interface Lease {
  'error'?: (_damson_v1_Failure | null);
  'lease'?: (string);
  'dataDirectory'?: (string);
  'zone'?: (string);
  'protocol'?: (string);
}

export interface Lease__Output {
  'error': (_damson_v1_Failure__Output | null);
  'lease': (string);
  'dataDirectory': (string);
  'zone': (string);
  'protocol': (string);
}
