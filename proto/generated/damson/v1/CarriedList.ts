// Original file: succession.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_CarriedList_File {
  'path'?: (string);
  'bytes'?: (number | string | Long);
  'identity'?: (string);
  'modified'?: (number | string);
}

export interface _damson_v1_CarriedList_File__Output {
  'path': (string);
  'bytes': (number);
  'identity': (string);
  'modified': (number);
}

export interface CarriedList {
  'error'?: (_damson_v1_Failure | null);
  'files'?: (_damson_v1_CarriedList_File)[];
  'follower'?: (string);
  'isCaughtUp'?: (boolean);
}

export interface CarriedList__Output {
  'error': (_damson_v1_Failure__Output | null);
  'files': (_damson_v1_CarriedList_File__Output)[];
  'follower': (string);
  'isCaughtUp': (boolean);
}
