// Original file: foreign.proto

import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from '../../damson/v1/Nothing.ts';

export interface _damson_v1_Shape_Number {
  'whole'?: (number);
  'fraction'?: (number);
}

export interface _damson_v1_Shape_Number__Output {
  'whole': (number);
  'fraction': (number);
}

export interface _damson_v1_Shape_Pattern {
  'pattern'?: (string);
  'ascends'?: (boolean);
  '_ascends'?: "ascends";
}

export interface _damson_v1_Shape_Pattern__Output {
  'pattern': (string);
  'ascends'?: (boolean);
}

export interface _damson_v1_Shape_Text {
  'maxBytes'?: (number | string);
}

export interface _damson_v1_Shape_Text__Output {
  'maxBytes': (number);
}

export interface _damson_v1_Shape_Timestamp {
  'fraction'?: (number);
}

export interface _damson_v1_Shape_Timestamp__Output {
  'fraction': (number);
}

export interface Shape {
  'text'?: (_damson_v1_Shape_Text | null);
  'number'?: (_damson_v1_Shape_Number | null);
  'date'?: (_damson_v1_Nothing | null);
  'timestamp'?: (_damson_v1_Shape_Timestamp | null);
  'pattern'?: (_damson_v1_Shape_Pattern | null);
  'json'?: (_damson_v1_Nothing | null);
  'jsonb'?: (_damson_v1_Nothing | null);
  'kind'?: "text"|"number"|"date"|"timestamp"|"pattern"|"json"|"jsonb";
}

export interface Shape__Output {
  'text'?: (_damson_v1_Shape_Text__Output | null);
  'number'?: (_damson_v1_Shape_Number__Output | null);
  'date'?: (_damson_v1_Nothing__Output | null);
  'timestamp'?: (_damson_v1_Shape_Timestamp__Output | null);
  'pattern'?: (_damson_v1_Shape_Pattern__Output | null);
  'json'?: (_damson_v1_Nothing__Output | null);
  'jsonb'?: (_damson_v1_Nothing__Output | null);
}
