// Original file: engine.proto


export interface RunReply {
  'error'?: (string);
  'json'?: (string);
  'output'?: (Buffer | Uint8Array | string);
  '_output'?: "output";
}

export interface RunReply__Output {
  'error': (string);
  'json': (string);
  'output'?: (Buffer);
}
