// Original file: engine.proto


export interface Peer {
  'node'?: (number);
  'address'?: (string);
  'lease'?: (string);
}

export interface Peer__Output {
  'node': (number);
  'address': (string);
  'lease': (string);
}
