// Original file: anser.proto


export interface Subscription {
  'channel'?: (string);
}

export interface Subscription__Output {
  'channel': (string);
}
