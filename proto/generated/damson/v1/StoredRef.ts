// Original file: engine.proto


export interface StoredRef {
  'lease'?: (string);
  'file'?: (string);
}

export interface StoredRef__Output {
  'lease': (string);
  'file': (string);
}
