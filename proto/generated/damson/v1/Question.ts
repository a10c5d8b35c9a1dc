// Original file: questions.proto

import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from '../../damson/v1/Nothing.ts';
import type { BadRow as _damson_v1_BadRow, BadRow__Output as _damson_v1_BadRow__Output } from '../../damson/v1/BadRow.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_Question_Decode {
  'field'?: (number);
  'values'?: (Buffer | Uint8Array | string)[];
  'fromLine'?: (number | string | Long);
  'toLine'?: (number | string | Long);
}

export interface _damson_v1_Question_Decode__Output {
  'field': (number);
  'values': (Buffer)[];
  'fromLine': (number);
  'toLine': (number);
}

export interface _damson_v1_Question_Encode {
  'lines'?: (Buffer | Uint8Array | string);
}

export interface _damson_v1_Question_Encode__Output {
  'lines': (Buffer);
}

export interface _damson_v1_Question_Evaluate {
  'call'?: (string);
  'counts'?: (number)[];
  'last'?: (Buffer | Uint8Array | string);
  '_last'?: "last";
}

export interface _damson_v1_Question_Evaluate__Output {
  'call': (string);
  'counts': (number)[];
  'last'?: (Buffer);
}

export interface _damson_v1_Question_Fetch {
  'call'?: (string);
  'piece'?: (number);
}

export interface _damson_v1_Question_Fetch__Output {
  'call': (string);
  'piece': (number);
}

export interface _damson_v1_Question_Find {
  'field'?: (number);
}

export interface _damson_v1_Question_Find__Output {
  'field': (number);
}

export interface _damson_v1_Question_Keep {
  'call'?: (string);
  'number'?: (number);
  'batch'?: (Buffer | Uint8Array | string);
}

export interface _damson_v1_Question_Keep__Output {
  'call': (string);
  'number': (number);
  'batch': (Buffer);
}

export interface _damson_v1_Question_MissingFile {
  'segment'?: (number);
  'file'?: (string);
  'checksum'?: (string);
  'isDamaged'?: (boolean);
}

export interface _damson_v1_Question_MissingFile__Output {
  'segment': (number);
  'file': (string);
  'checksum': (string);
  'isDamaged': (boolean);
}

export interface _damson_v1_Question_Range {
  'start'?: (number | string | Long);
  'end'?: (number | string | Long);
}

export interface _damson_v1_Question_Range__Output {
  'start': (number);
  'end': (number);
}

export interface _damson_v1_Question_Reject {
  'rows'?: (_damson_v1_BadRow)[];
}

export interface _damson_v1_Question_Reject__Output {
  'rows': (_damson_v1_BadRow__Output)[];
}

export interface _damson_v1_Question_Transcode {
  'encoding'?: (string);
  'lines'?: (Buffer | Uint8Array | string);
}

export interface _damson_v1_Question_Transcode__Output {
  'encoding': (string);
  'lines': (Buffer);
}

export interface Question {
  'missingFile'?: (_damson_v1_Question_MissingFile | null);
  'chunk'?: (_damson_v1_Nothing | null);
  'transcode'?: (_damson_v1_Question_Transcode | null);
  'encode'?: (_damson_v1_Question_Encode | null);
  'reject'?: (_damson_v1_Question_Reject | null);
  'find'?: (_damson_v1_Question_Find | null);
  'others'?: (_damson_v1_Nothing | null);
  'range'?: (_damson_v1_Question_Range | null);
  'keep'?: (_damson_v1_Question_Keep | null);
  'evaluate'?: (_damson_v1_Question_Evaluate | null);
  'fetch'?: (_damson_v1_Question_Fetch | null);
  'build'?: (_damson_v1_Nothing | null);
  'decode'?: (_damson_v1_Question_Decode | null);
  'ask'?: "missingFile"|"chunk"|"transcode"|"encode"|"reject"|"find"|"others"|"range"|"keep"|"evaluate"|"fetch"|"build"|"decode";
}

export interface Question__Output {
  'missingFile'?: (_damson_v1_Question_MissingFile__Output | null);
  'chunk'?: (_damson_v1_Nothing__Output | null);
  'transcode'?: (_damson_v1_Question_Transcode__Output | null);
  'encode'?: (_damson_v1_Question_Encode__Output | null);
  'reject'?: (_damson_v1_Question_Reject__Output | null);
  'find'?: (_damson_v1_Question_Find__Output | null);
  'others'?: (_damson_v1_Nothing__Output | null);
  'range'?: (_damson_v1_Question_Range__Output | null);
  'keep'?: (_damson_v1_Question_Keep__Output | null);
  'evaluate'?: (_damson_v1_Question_Evaluate__Output | null);
  'fetch'?: (_damson_v1_Question_Fetch__Output | null);
  'build'?: (_damson_v1_Nothing__Output | null);
  'decode'?: (_damson_v1_Question_Decode__Output | null);
}
