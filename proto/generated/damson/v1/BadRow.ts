// Original file: questions.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface BadRow {
  'file'?: (string);
  'line'?: (number | string | Long);
  'error'?: (_damson_v1_Failure | null);
  'raw'?: (string);
  'column'?: (string);
  'value'?: (string);
  'rowsRead'?: (number | string | Long);
  '_file'?: "file";
  '_raw'?: "raw";
  '_column'?: "column";
  '_value'?: "value";
}

export interface BadRow__Output {
  'file'?: (string);
  'line': (number);
  'error': (_damson_v1_Failure__Output | null);
  'raw'?: (string);
  'column'?: (string);
  'value'?: (string);
  'rowsRead': (number);
}
