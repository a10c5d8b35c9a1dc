// Original file: succession.proto

import type { Long } from '@grpc/proto-loader';

export interface CarriedRange {
  'path'?: (string);
  'offset'?: (number | string | Long);
}

export interface CarriedRange__Output {
  'path': (string);
  'offset': (number);
}
