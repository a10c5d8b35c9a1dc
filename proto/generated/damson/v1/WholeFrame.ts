// Original file: engine.proto

import type { Long } from '@grpc/proto-loader';

export interface WholeFrame {
  'spool'?: (string);
  'content'?: (Buffer | Uint8Array | string);
  'rows'?: (number | string | Long);
}

export interface WholeFrame__Output {
  'spool': (string);
  'content': (Buffer);
  'rows': (number);
}
