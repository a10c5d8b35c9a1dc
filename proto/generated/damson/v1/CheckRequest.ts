// Original file: engine.proto


export interface CheckRequest {
  'lease'?: (string);
  'file'?: (string);
  'checksum'?: (string);
}

export interface CheckRequest__Output {
  'lease': (string);
  'file': (string);
  'checksum': (string);
}
