// Original file: foreign.proto


export interface ForeignFilter {
  'column'?: (number);
  'op'?: (string);
  'values'?: (string)[];
  'typeOid'?: (number);
}

export interface ForeignFilter__Output {
  'column': (number);
  'op': (string);
  'values': (string)[];
  'typeOid': (number);
}
