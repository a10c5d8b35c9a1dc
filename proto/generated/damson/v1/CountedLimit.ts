// Original file: task.proto

import type { Long } from '@grpc/proto-loader';

export interface CountedLimit {
  'limit'?: (number | string);
  'rows'?: (number | string | Long);
  'milliseconds'?: (number | string);
}

export interface CountedLimit__Output {
  'limit': (number);
  'rows': (number);
  'milliseconds': (number);
}
