// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { Question as _damson_v1_Question, Question__Output as _damson_v1_Question__Output } from '../../damson/v1/Question.ts';

export interface AskRequest {
  'query'?: (_damson_v1_QueryRef | null);
  'from'?: (number);
  'topic'?: (string);
  'question'?: (_damson_v1_Question | null);
}

export interface AskRequest__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'from': (number);
  'topic': (string);
  'question': (_damson_v1_Question__Output | null);
}
