// Original file: admin.proto

import type { Long } from '@grpc/proto-loader';

export interface BackupRequest {
  'destination'?: (string);
  'keepCount'?: (number);
  'keepMilliseconds'?: (number | string | Long);
}

export interface BackupRequest__Output {
  'destination': (string);
  'keepCount': (number);
  'keepMilliseconds': (number);
}
