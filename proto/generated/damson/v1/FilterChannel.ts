// Original file: task.proto


export interface FilterChannel {
  'id'?: (string);
  'address'?: (string);
  'wordBits'?: (number);
  'timeoutMilliseconds'?: (number);
  '_wordBits'?: "wordBits";
}

export interface FilterChannel__Output {
  'id': (string);
  'address': (string);
  'wordBits'?: (number);
  'timeoutMilliseconds': (number);
}
