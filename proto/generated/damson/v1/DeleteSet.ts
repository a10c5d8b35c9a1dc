// Original file: task.proto

import type { Long } from '@grpc/proto-loader';

export interface DeleteSet {
  'file'?: (string);
  'bytes'?: (number | string | Long);
  'checksum'?: (string);
  'rows'?: (number | string | Long);
}

export interface DeleteSet__Output {
  'file': (string);
  'bytes': (number);
  'checksum': (string);
  'rows': (number);
}
