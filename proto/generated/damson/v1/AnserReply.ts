// Original file: anser.proto


export interface AnserReply {
  'error'?: (string);
  'content'?: (Buffer | Uint8Array | string);
}

export interface AnserReply__Output {
  'error': (string);
  'content': (Buffer);
}
