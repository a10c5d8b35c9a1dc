// Original file: task.proto


export interface Column {
  'name'?: (string);
  'type'?: (string);
  'holds'?: (string);
  '_holds'?: "holds";
}

export interface Column__Output {
  'name': (string);
  'type': (string);
  'holds'?: (string);
}
