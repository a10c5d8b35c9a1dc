// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Answer as _damson_v1_Answer, Answer__Output as _damson_v1_Answer__Output } from '../../damson/v1/Answer.ts';

export interface AskReply {
  'error'?: (_damson_v1_Failure | null);
  'answer'?: (_damson_v1_Answer | null);
}

export interface AskReply__Output {
  'error': (_damson_v1_Failure__Output | null);
  'answer': (_damson_v1_Answer__Output | null);
}
