// Original file: task.proto

import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_WrittenFile_Range {
  'minimum'?: (string);
  'maximum'?: (string);
}

export interface _damson_v1_WrittenFile_Range__Output {
  'minimum': (string);
  'maximum': (string);
}

export interface WrittenFile {
  'file'?: (string);
  'bytes'?: (number | string | Long);
  'checksum'?: (string);
  'rows'?: (number | string | Long);
  'group'?: (number | string | Long);
  'ranges'?: ({[key: string]: _damson_v1_WrittenFile_Range});
  '_group'?: "group";
}

export interface WrittenFile__Output {
  'file': (string);
  'bytes': (number);
  'checksum': (string);
  'rows': (number);
  'group'?: (number);
  'ranges': ({[key: string]: _damson_v1_WrittenFile_Range__Output});
}
