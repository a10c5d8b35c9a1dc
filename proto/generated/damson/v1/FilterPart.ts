// Original file: anser.proto


export interface FilterPart {
  'channel'?: (string);
  'producer'?: (number);
  'content'?: (Buffer | Uint8Array | string);
}

export interface FilterPart__Output {
  'channel': (string);
  'producer': (number);
  'content': (Buffer);
}
