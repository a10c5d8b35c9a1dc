// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';

export interface Question {
  'query'?: (_damson_v1_QueryRef | null);
  'from'?: (number);
  'topic'?: (string);
  'json'?: (string);
  'payload'?: (Buffer | Uint8Array | string);
  '_payload'?: "payload";
}

export interface Question__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'from': (number);
  'topic': (string);
  'json': (string);
  'payload'?: (Buffer);
}
