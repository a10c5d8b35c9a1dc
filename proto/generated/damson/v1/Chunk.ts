// Original file: engine.proto


export interface Chunk {
  'error'?: (string);
  'content'?: (Buffer | Uint8Array | string);
}

export interface Chunk__Output {
  'error': (string);
  'content': (Buffer);
}
