// Original file: foreign.proto


export interface CommandEnvironment {
  'variables'?: ({[key: string]: string});
}

export interface CommandEnvironment__Output {
  'variables': ({[key: string]: string});
}
