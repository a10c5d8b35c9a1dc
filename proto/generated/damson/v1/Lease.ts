// Original file: engine.proto


export interface Lease {
  'error'?: (string);
  'lease'?: (string);
  'dataDirectory'?: (string);
  'zone'?: (string);
}

export interface Lease__Output {
  'error': (string);
  'lease': (string);
  'dataDirectory': (string);
  'zone': (string);
}
