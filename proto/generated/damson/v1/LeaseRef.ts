// Original file: engine.proto


export interface LeaseRef {
  'lease'?: (string);
}

export interface LeaseRef__Output {
  'lease': (string);
}
