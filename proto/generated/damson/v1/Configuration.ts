// Original file: admin.proto


export interface Configuration {
  'segments'?: (string)[];
  'anserWorkers'?: (string)[];
}

export interface Configuration__Output {
  'segments': (string)[];
  'anserWorkers': (string)[];
}
