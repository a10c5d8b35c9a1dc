// Original file: questions.proto

import type { TextChunk as _damson_v1_TextChunk, TextChunk__Output as _damson_v1_TextChunk__Output } from '../../damson/v1/TextChunk.ts';
import type { Conversion as _damson_v1_Conversion, Conversion__Output as _damson_v1_Conversion__Output } from '../../damson/v1/Conversion.ts';

export interface Answer {
  'chunk'?: (_damson_v1_TextChunk | null);
  'conversions'?: (_damson_v1_Conversion)[];
  'lines'?: (Buffer | Uint8Array | string);
  'isFound'?: (boolean);
  'bytes'?: (Buffer | Uint8Array | string);
  '_chunk'?: "chunk";
  '_lines'?: "lines";
  '_isFound'?: "isFound";
  '_bytes'?: "bytes";
}

export interface Answer__Output {
  'chunk'?: (_damson_v1_TextChunk__Output | null);
  'conversions': (_damson_v1_Conversion__Output)[];
  'lines'?: (Buffer);
  'isFound'?: (boolean);
  'bytes'?: (Buffer);
}
