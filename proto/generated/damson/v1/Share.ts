// Original file: task.proto


export interface Share {
  'group'?: (string);
  'cpuPercent'?: (number);
  'memoryPercent'?: (number);
  'memoryBytes'?: (number | string);
  '_cpuPercent'?: "cpuPercent";
  '_memoryPercent'?: "memoryPercent";
  '_memoryBytes'?: "memoryBytes";
}

export interface Share__Output {
  'group': (string);
  'cpuPercent'?: (number);
  'memoryPercent'?: (number);
  'memoryBytes'?: (number);
}
