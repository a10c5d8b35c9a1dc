// Original file: admin.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface BackupReply {
  'error'?: (_damson_v1_Failure | null);
  'name'?: (string);
  'files'?: (number | string | Long);
  'copiedFiles'?: (number | string | Long);
  'copiedBytes'?: (number | string | Long);
  'repairedFiles'?: (number | string | Long);
  'expired'?: (string)[];
}

export interface BackupReply__Output {
  'error': (_damson_v1_Failure__Output | null);
  'name': (string);
  'files': (number);
  'copiedFiles': (number);
  'copiedBytes': (number);
  'repairedFiles': (number);
  'expired': (string)[];
}
