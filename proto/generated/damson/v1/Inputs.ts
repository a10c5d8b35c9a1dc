// Original file: task.proto

import type { Source as _damson_v1_Source, Source__Output as _damson_v1_Source__Output } from '../../damson/v1/Source.ts';

export interface _damson_v1_Inputs_Input {
  'name'?: (string);
  'source'?: (_damson_v1_Source | null);
}

export interface _damson_v1_Inputs_Input__Output {
  'name': (string);
  'source': (_damson_v1_Source__Output | null);
}

export interface Inputs {
  'inOrder'?: (_damson_v1_Inputs_Input)[];
}

export interface Inputs__Output {
  'inOrder': (_damson_v1_Inputs_Input__Output)[];
}
