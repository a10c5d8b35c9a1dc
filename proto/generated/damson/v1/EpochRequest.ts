// Original file: engine.proto


export interface EpochRequest {
  'lease'?: (string);
  'epoch'?: (number | string);
}

export interface EpochRequest__Output {
  'lease': (string);
  'epoch': (number);
}
