// Original file: foreign.proto

import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from '../../damson/v1/Nothing.ts';
import type { Dialect as _damson_v1_Dialect, Dialect__Output as _damson_v1_Dialect__Output } from '../../damson/v1/Dialect.ts';

export interface _damson_v1_FileFormat_Delimited {
  'dialect'?: (_damson_v1_Dialect | null);
}

export interface _damson_v1_FileFormat_Delimited__Output {
  'dialect': (_damson_v1_Dialect__Output | null);
}

export interface _damson_v1_FileFormat_JsonLines {
  'encoding'?: (string);
  'dateOrder'?: (string);
  '_dateOrder'?: "dateOrder";
}

export interface _damson_v1_FileFormat_JsonLines__Output {
  'encoding': (string);
  'dateOrder'?: (string);
}

export interface FileFormat {
  'delimited'?: (_damson_v1_FileFormat_Delimited | null);
  'jsonl'?: (_damson_v1_FileFormat_JsonLines | null);
  'parquet'?: (_damson_v1_Nothing | null);
  'kind'?: "delimited"|"jsonl"|"parquet";
}

export interface FileFormat__Output {
  'delimited'?: (_damson_v1_FileFormat_Delimited__Output | null);
  'jsonl'?: (_damson_v1_FileFormat_JsonLines__Output | null);
  'parquet'?: (_damson_v1_Nothing__Output | null);
}
