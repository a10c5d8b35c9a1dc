// Original file: engine.proto


export interface QueryRef {
  'lease'?: (string);
  'key'?: (string);
  'id'?: (string);
  'node'?: (number);
}

export interface QueryRef__Output {
  'lease': (string);
  'key': (string);
  'id': (string);
  'node': (number);
}
