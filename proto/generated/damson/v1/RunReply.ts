// Original file: engine.proto

import type { WholeFrame as _damson_v1_WholeFrame, WholeFrame__Output as _damson_v1_WholeFrame__Output } from '../../damson/v1/WholeFrame.ts';

export interface RunReply {
  'error'?: (string);
  'json'?: (string);
  'output'?: (Buffer | Uint8Array | string);
  'frames'?: (_damson_v1_WholeFrame)[];
  '_output'?: "output";
}

export interface RunReply__Output {
  'error': (string);
  'json': (string);
  'output'?: (Buffer);
  'frames': (_damson_v1_WholeFrame__Output)[];
}
