// Original file: foreign.proto


export interface Split {
  'json'?: (string);
}

export interface Split__Output {
  'json': (string);
}
