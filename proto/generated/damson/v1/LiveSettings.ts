// Original file: admin.proto


export interface LiveSettings {
  'values'?: ({[key: string]: string});
}

export interface LiveSettings__Output {
  'values': ({[key: string]: string});
}
