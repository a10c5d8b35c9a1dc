// Original file: engine.proto


export interface QueryKeys {
  'keys'?: (string)[];
}

export interface QueryKeys__Output {
  'keys': (string)[];
}
