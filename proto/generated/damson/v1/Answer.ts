// Original file: questions.proto

import type { TextChunk as _damson_v1_TextChunk, TextChunk__Output as _damson_v1_TextChunk__Output } from '../../damson/v1/TextChunk.ts';

export interface Answer {
  'chunk'?: (_damson_v1_TextChunk | null);
  'lines'?: (Buffer | Uint8Array | string);
  'isFound'?: (boolean);
  'bytes'?: (Buffer | Uint8Array | string);
  'pieces'?: (number);
  'rows'?: (Buffer | Uint8Array | string);
  'build'?: (string);
  'texts'?: (string)[];
  '_chunk'?: "chunk";
  '_lines'?: "lines";
  '_isFound'?: "isFound";
  '_bytes'?: "bytes";
  '_pieces'?: "pieces";
  '_rows'?: "rows";
  '_build'?: "build";
}

export interface Answer__Output {
  'chunk'?: (_damson_v1_TextChunk__Output | null);
  'lines'?: (Buffer);
  'isFound'?: (boolean);
  'bytes'?: (Buffer);
  'pieces'?: (number);
  'rows'?: (Buffer);
  'build'?: (string);
  'texts': (string)[];
}
