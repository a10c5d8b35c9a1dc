// Original file: task.proto

import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from '../../damson/v1/Nothing.ts';
import type { FilterChannel as _damson_v1_FilterChannel, FilterChannel__Output as _damson_v1_FilterChannel__Output } from '../../damson/v1/FilterChannel.ts';
import type { ForeignWrite as _damson_v1_ForeignWrite, ForeignWrite__Output as _damson_v1_ForeignWrite__Output } from '../../damson/v1/ForeignWrite.ts';

export interface _damson_v1_Sink_Bytes {
  'file'?: (string);
  'isFew'?: (boolean);
  '_isFew'?: "isFew";
}

export interface _damson_v1_Sink_Bytes__Output {
  'file': (string);
  'isFew'?: (boolean);
}

export interface _damson_v1_Sink_DeleteSets {
  'filePrefix'?: (string);
  'copyTo'?: (number)[];
}

export interface _damson_v1_Sink_DeleteSets__Output {
  'filePrefix': (string);
  'copyTo': (number)[];
}

export interface _damson_v1_Sink_Filter {
  'channel'?: (_damson_v1_FilterChannel | null);
}

export interface _damson_v1_Sink_Filter__Output {
  'channel': (_damson_v1_FilterChannel__Output | null);
}

export interface _damson_v1_Sink_Foreign {
  'write'?: (_damson_v1_ForeignWrite | null);
}

export interface _damson_v1_Sink_Foreign__Output {
  'write': (_damson_v1_ForeignWrite__Output | null);
}

export interface _damson_v1_Sink_Spool_Hold {
  'spool'?: (string);
  'above'?: (number | string);
}

export interface _damson_v1_Sink_Spool_Hold__Output {
  'spool': (string);
  'above': (number);
}

export interface _damson_v1_Sink_Spool {
  'spool'?: (string);
  'targets'?: (number)[];
  'routed'?: (boolean);
  'hold'?: (_damson_v1_Sink_Spool_Hold | null);
  'isCompressed'?: (boolean);
  '_hold'?: "hold";
  '_isCompressed'?: "isCompressed";
}

export interface _damson_v1_Sink_Spool__Output {
  'spool': (string);
  'targets': (number)[];
  'routed': (boolean);
  'hold'?: (_damson_v1_Sink_Spool_Hold__Output | null);
  'isCompressed'?: (boolean);
}

export interface _damson_v1_Sink_Stripes {
  'filePrefix'?: (string);
  'grouped'?: (boolean);
  'orderBy'?: (string);
  'copyTo'?: (number)[];
  'expectedRows'?: (number | string);
  '_orderBy'?: "orderBy";
  '_expectedRows'?: "expectedRows";
}

export interface _damson_v1_Sink_Stripes__Output {
  'filePrefix': (string);
  'grouped': (boolean);
  'orderBy'?: (string);
  'copyTo': (number)[];
  'expectedRows'?: (number);
}

export interface Sink {
  'spool'?: (_damson_v1_Sink_Spool | null);
  'bytes'?: (_damson_v1_Sink_Bytes | null);
  'filter'?: (_damson_v1_Sink_Filter | null);
  'rows'?: (_damson_v1_Nothing | null);
  'stripes'?: (_damson_v1_Sink_Stripes | null);
  'deleteSets'?: (_damson_v1_Sink_DeleteSets | null);
  'foreign'?: (_damson_v1_Sink_Foreign | null);
  'kind'?: "spool"|"bytes"|"filter"|"rows"|"stripes"|"deleteSets"|"foreign";
}

export interface Sink__Output {
  'spool'?: (_damson_v1_Sink_Spool__Output | null);
  'bytes'?: (_damson_v1_Sink_Bytes__Output | null);
  'filter'?: (_damson_v1_Sink_Filter__Output | null);
  'rows'?: (_damson_v1_Nothing__Output | null);
  'stripes'?: (_damson_v1_Sink_Stripes__Output | null);
  'deleteSets'?: (_damson_v1_Sink_DeleteSets__Output | null);
  'foreign'?: (_damson_v1_Sink_Foreign__Output | null);
}
