// Original file: engine.proto


export interface JsonReply {
  'error'?: (string);
  'json'?: (string);
}

export interface JsonReply__Output {
  'error': (string);
  'json': (string);
}
