// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';

export interface ScratchFile {
  'query'?: (_damson_v1_QueryRef | null);
  'file'?: (string);
  'content'?: (Buffer | Uint8Array | string);
}

export interface ScratchFile__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'file': (string);
  'content': (Buffer);
}
