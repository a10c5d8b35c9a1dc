// Original file: anser.proto


export interface Registration {
  'channel'?: (string);
  'parts'?: (number);
  'bloom'?: (boolean);
  'maxChannels'?: (number);
}

export interface Registration__Output {
  'channel': (string);
  'parts': (number);
  'bloom': (boolean);
  'maxChannels': (number);
}
