// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';

export interface FileNames {
  'error'?: (_damson_v1_Failure | null);
  'files'?: (string)[];
}

export interface FileNames__Output {
  'error': (_damson_v1_Failure__Output | null);
  'files': (string)[];
}
