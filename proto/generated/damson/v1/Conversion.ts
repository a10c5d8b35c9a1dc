// Original file: questions.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';

export interface Conversion {
  'canonical'?: (string);
  'refusal'?: (_damson_v1_Failure | null);
  'outcome'?: "canonical"|"refusal";
}

export interface Conversion__Output {
  'canonical'?: (string);
  'refusal'?: (_damson_v1_Failure__Output | null);
}
