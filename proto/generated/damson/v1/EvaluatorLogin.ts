// Original file: evaluation.proto


export interface EvaluatorLogin {
  'parameters'?: ({[key: string]: string});
  'position'?: (string);
  'isPatient'?: (boolean);
}

export interface EvaluatorLogin__Output {
  'parameters': ({[key: string]: string});
  'position': (string);
  'isPatient': (boolean);
}
