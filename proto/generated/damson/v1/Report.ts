// Original file: task.proto

import type { EvaluationReport as _damson_v1_EvaluationReport, EvaluationReport__Output as _damson_v1_EvaluationReport__Output } from '../../damson/v1/EvaluationReport.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_Report_Consumer {
  'checked'?: (number | string | Long);
  'removed'?: (number | string | Long);
  'bytes'?: (number | string | Long);
  'waitedMilliseconds'?: (number | string);
  'failure'?: (string);
  'isDropped'?: (boolean);
  '_failure'?: "failure";
  '_isDropped'?: "isDropped";
}

export interface _damson_v1_Report_Consumer__Output {
  'checked': (number);
  'removed': (number);
  'bytes': (number);
  'waitedMilliseconds': (number);
  'failure'?: (string);
  'isDropped'?: (boolean);
}

export interface _damson_v1_Report_Producer {
  'bytes'?: (number | string | Long);
  'failure'?: (string);
  '_failure'?: "failure";
}

export interface _damson_v1_Report_Producer__Output {
  'bytes': (number);
  'failure'?: (string);
}

export interface _damson_v1_Report_Scan {
  'workers'?: (number);
  'rows'?: (number | string | Long);
  'bytes'?: (number | string | Long);
}

export interface _damson_v1_Report_Scan__Output {
  'workers': (number);
  'rows': (number);
  'bytes': (number);
}

export interface _damson_v1_Report_Spooled {
  'path'?: (string);
}

export interface _damson_v1_Report_Spooled__Output {
  'path': (string);
}

export interface Report {
  'producer'?: (_damson_v1_Report_Producer | null);
  'consumer'?: (_damson_v1_Report_Consumer | null);
  'scan'?: (_damson_v1_Report_Scan | null);
  'spooled'?: (_damson_v1_Report_Spooled | null);
  'evaluation'?: (_damson_v1_EvaluationReport | null);
  'kind'?: "producer"|"consumer"|"scan"|"spooled"|"evaluation";
}

export interface Report__Output {
  'producer'?: (_damson_v1_Report_Producer__Output | null);
  'consumer'?: (_damson_v1_Report_Consumer__Output | null);
  'scan'?: (_damson_v1_Report_Scan__Output | null);
  'spooled'?: (_damson_v1_Report_Spooled__Output | null);
  'evaluation'?: (_damson_v1_EvaluationReport__Output | null);
}
