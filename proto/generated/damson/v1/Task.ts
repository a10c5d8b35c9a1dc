// Original file: task.proto

import type { Inputs as _damson_v1_Inputs, Inputs__Output as _damson_v1_Inputs__Output } from '../../damson/v1/Inputs.ts';
import type { Column as _damson_v1_Column, Column__Output as _damson_v1_Column__Output } from '../../damson/v1/Column.ts';
import type { Sink as _damson_v1_Sink, Sink__Output as _damson_v1_Sink__Output } from '../../damson/v1/Sink.ts';
import type { Share as _damson_v1_Share, Share__Output as _damson_v1_Share__Output } from '../../damson/v1/Share.ts';

export interface Task {
  'slice'?: (number);
  'inputs'?: (_damson_v1_Inputs | null);
  'sql'?: (string);
  'columns'?: (_damson_v1_Column)[];
  'sink'?: (_damson_v1_Sink | null);
  'timeZone'?: (string);
  'profile'?: (boolean);
  'discard'?: (string);
  'share'?: (_damson_v1_Share | null);
  'isShort'?: (boolean);
  '_discard'?: "discard";
  '_share'?: "share";
  '_isShort'?: "isShort";
}

export interface Task__Output {
  'slice': (number);
  'inputs': (_damson_v1_Inputs__Output | null);
  'sql': (string);
  'columns': (_damson_v1_Column__Output)[];
  'sink': (_damson_v1_Sink__Output | null);
  'timeZone': (string);
  'profile': (boolean);
  'discard'?: (string);
  'share'?: (_damson_v1_Share__Output | null);
  'isShort'?: (boolean);
}
