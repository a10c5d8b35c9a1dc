// Original file: engine.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_FileList_File {
  'file'?: (string);
  'bytes'?: (number | string | Long);
}

export interface _damson_v1_FileList_File__Output {
  'file': (string);
  'bytes': (number);
}

export interface FileList {
  'error'?: (_damson_v1_Failure | null);
  'files'?: (_damson_v1_FileList_File)[];
}

export interface FileList__Output {
  'error': (_damson_v1_Failure__Output | null);
  'files': (_damson_v1_FileList_File__Output)[];
}
