// Original file: admin.proto

import type { Long } from '@grpc/proto-loader';

export interface BackupReply {
  'error'?: (string);
  'name'?: (string);
  'files'?: (number | string | Long);
  'copiedFiles'?: (number | string | Long);
  'copiedBytes'?: (number | string | Long);
}

export interface BackupReply__Output {
  'error': (string);
  'name': (string);
  'files': (number);
  'copiedFiles': (number);
  'copiedBytes': (number);
}
