// Original file: evaluation.proto

import type { EvaluatorLogin as _damson_v1_EvaluatorLogin, EvaluatorLogin__Output as _damson_v1_EvaluatorLogin__Output } from '../../damson/v1/EvaluatorLogin.ts';

export interface Evaluation {
  'topic'?: (string);
  'sql'?: (string);
  'width'?: (number);
  'isWhole'?: (boolean);
  'readsDates'?: (boolean);
  'login'?: (_damson_v1_EvaluatorLogin | null);
  'hopefulSql'?: (string);
  '_login'?: "login";
  '_hopefulSql'?: "hopefulSql";
}

export interface Evaluation__Output {
  'topic': (string);
  'sql': (string);
  'width': (number);
  'isWhole': (boolean);
  'readsDates': (boolean);
  'login'?: (_damson_v1_EvaluatorLogin__Output | null);
  'hopefulSql'?: (string);
}
