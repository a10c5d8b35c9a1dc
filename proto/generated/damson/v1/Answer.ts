// Original file: engine.proto


export interface Answer {
  'error'?: (string);
  'json'?: (string);
  'payload'?: (Buffer | Uint8Array | string);
  '_payload'?: "payload";
}

export interface Answer__Output {
  'error': (string);
  'json': (string);
  'payload'?: (Buffer);
}
