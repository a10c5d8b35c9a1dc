// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { Peer as _damson_v1_Peer, Peer__Output as _damson_v1_Peer__Output } from '../../damson/v1/Peer.ts';

export interface SendRequest {
  'query'?: (_damson_v1_QueryRef | null);
  'file'?: (string);
  'checksum'?: (string);
  'to'?: (_damson_v1_Peer | null);
}

export interface SendRequest__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'file': (string);
  'checksum': (string);
  'to': (_damson_v1_Peer__Output | null);
}
