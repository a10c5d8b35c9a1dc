// Original file: engine.proto

import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { WholeFrame as _damson_v1_WholeFrame, WholeFrame__Output as _damson_v1_WholeFrame__Output } from '../../damson/v1/WholeFrame.ts';
import type { Long } from '@grpc/proto-loader';

export interface Delivery {
  'query'?: (_damson_v1_QueryRef | null);
  'frames'?: (_damson_v1_WholeFrame)[];
  'number'?: (number | string | Long);
}

export interface Delivery__Output {
  'query': (_damson_v1_QueryRef__Output | null);
  'frames': (_damson_v1_WholeFrame__Output)[];
  'number': (number);
}
