// Original file: admin.proto


export interface HealthLine {
  'topic'?: (string);
  'text'?: (string);
  'needsAttention'?: (boolean);
}

export interface HealthLine__Output {
  'topic': (string);
  'text': (string);
  'needsAttention': (boolean);
}
