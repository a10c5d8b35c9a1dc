// Original file: task.proto


export interface Row {
  'cells'?: (string)[];
  'nullCells'?: (number)[];
}

export interface Row__Output {
  'cells': (string)[];
  'nullCells': (number)[];
}
