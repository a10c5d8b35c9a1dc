// Original file: foreign.proto

import type { Long } from '@grpc/proto-loader';

export interface Dialect {
  'csv'?: (boolean);
  'delimiter'?: (string);
  'quote'?: (string);
  'escape'?: (string);
  'null'?: (string);
  'newline'?: (string);
  'header'?: (string);
  'skipLines'?: (number | string | Long);
  'skipBlankLines'?: (boolean);
  'fillMissing'?: (boolean);
  'forceNull'?: (number)[];
  'forceNotNull'?: (number)[];
  'encoding'?: (string);
  'defaultMarker'?: (string);
  'isTidy'?: (boolean);
  'trims'?: (boolean);
  'dateOrder'?: (string);
  'decimalMark'?: (string);
  'refusesLeadingZeros'?: (number)[];
  '_delimiter'?: "delimiter";
  '_escape'?: "escape";
  '_newline'?: "newline";
  '_skipLines'?: "skipLines";
  '_skipBlankLines'?: "skipBlankLines";
  '_fillMissing'?: "fillMissing";
  '_defaultMarker'?: "defaultMarker";
  '_isTidy'?: "isTidy";
  '_trims'?: "trims";
  '_dateOrder'?: "dateOrder";
  '_decimalMark'?: "decimalMark";
}

export interface Dialect__Output {
  'csv': (boolean);
  'delimiter'?: (string);
  'quote': (string);
  'escape'?: (string);
  'null': (string);
  'newline'?: (string);
  'header': (string);
  'skipLines'?: (number);
  'skipBlankLines'?: (boolean);
  'fillMissing'?: (boolean);
  'forceNull': (number)[];
  'forceNotNull': (number)[];
  'encoding': (string);
  'defaultMarker'?: (string);
  'isTidy'?: (boolean);
  'trims'?: (boolean);
  'dateOrder'?: (string);
  'decimalMark'?: (string);
  'refusesLeadingZeros': (number)[];
}
