// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { Task as _damson_v1_Task, Task__Output as _damson_v1_Task__Output } from '../../damson/v1/Task.ts';
import type { Peer as _damson_v1_Peer, Peer__Output as _damson_v1_Peer__Output } from '../../damson/v1/Peer.ts';
import type { Long } from '@grpc/proto-loader';

export interface RunRequest {
  'query'?: (_damson_v1_QueryRef | null);
  'task'?: (_damson_v1_Task | null);
  'peers'?: (_damson_v1_Peer)[];
  'number'?: (number | string | Long);
}

export interface RunRequest__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'task': (_damson_v1_Task__Output | null);
  'peers': (_damson_v1_Peer__Output)[];
  'number': (number);
}
