// Original file: foreign.proto


export interface WrapperNode {
  'segment'?: (number);
  'host'?: (string);
}

export interface WrapperNode__Output {
  'segment': (number);
  'host': (string);
}
