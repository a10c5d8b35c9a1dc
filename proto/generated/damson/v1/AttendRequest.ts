// Original file: engine.proto


export interface AttendRequest {
  'cluster'?: (string);
  'segment'?: (number);
  'epoch'?: (number | string);
  'isReturning'?: (boolean);
}

export interface AttendRequest__Output {
  'cluster': (string);
  'segment': (number);
  'epoch': (number);
  'isReturning': (boolean);
}
