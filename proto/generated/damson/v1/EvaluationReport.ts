// Original file: evaluation.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_EvaluationReport_Notice {
  'severity'?: (string);
  'content'?: (_damson_v1_Failure | null);
}

export interface _damson_v1_EvaluationReport_Notice__Output {
  'severity': (string);
  'content': (_damson_v1_Failure__Output | null);
}

export interface EvaluationReport {
  'rows'?: (number | string | Long);
  'standIn'?: (string);
  'notices'?: (_damson_v1_EvaluationReport_Notice)[];
  '_standIn'?: "standIn";
}

export interface EvaluationReport__Output {
  'rows': (number);
  'standIn'?: (string);
  'notices': (_damson_v1_EvaluationReport_Notice__Output)[];
}
