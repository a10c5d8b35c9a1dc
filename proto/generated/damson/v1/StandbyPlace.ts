// Original file: succession.proto


export interface StandbyPlace {
  'hostname'?: (string);
  'dataDirectory'?: (string);
}

export interface StandbyPlace__Output {
  'hostname': (string);
  'dataDirectory': (string);
}
