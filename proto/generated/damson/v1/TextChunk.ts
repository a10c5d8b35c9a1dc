// Original file: questions.proto

import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_TextChunk_Jump {
  'line'?: (number | string | Long);
  'shift'?: (number | string | Long);
}

export interface _damson_v1_TextChunk_Jump__Output {
  'line': (number);
  'shift': (number);
}

export interface TextChunk {
  'bytes'?: (Buffer | Uint8Array | string);
  'file'?: (string);
  'firstLine'?: (number | string | Long);
  'newline'?: (string);
  'jumps'?: (_damson_v1_TextChunk_Jump)[];
  '_file'?: "file";
}

export interface TextChunk__Output {
  'bytes': (Buffer);
  'file'?: (string);
  'firstLine': (number);
  'newline': (string);
  'jumps': (_damson_v1_TextChunk_Jump__Output)[];
}
