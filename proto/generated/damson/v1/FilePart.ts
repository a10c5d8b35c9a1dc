// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { Long } from '@grpc/proto-loader';

export interface FilePart {
  'query'?: (_damson_v1_QueryRef | null);
  'name'?: (string);
  'checksum'?: (string);
  'content'?: (Buffer | Uint8Array | string);
  'last'?: (boolean);
  'rows'?: (number | string | Long);
}

export interface FilePart__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'name': (string);
  'checksum': (string);
  'content': (Buffer);
  'last': (boolean);
  'rows': (number);
}
