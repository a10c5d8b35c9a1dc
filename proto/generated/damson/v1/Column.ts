// Original file: task.proto


export interface Column {
  'name'?: (string);
  'type'?: (string);
}

export interface Column__Output {
  'name': (string);
  'type': (string);
}
