// Original file: task.proto

import type { DeleteSet as _damson_v1_DeleteSet, DeleteSet__Output as _damson_v1_DeleteSet__Output } from '../../damson/v1/DeleteSet.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_StripeRead_Part {
  'from'?: (number | string | Long);
  'to'?: (number | string | Long);
}

export interface _damson_v1_StripeRead_Part__Output {
  'from': (number);
  'to': (number);
}

export interface _damson_v1_StripeRead_Sample {
  'percent'?: (number | string);
  'seed'?: (number);
}

export interface _damson_v1_StripeRead_Sample__Output {
  'percent': (number);
  'seed': (number);
}

export interface StripeRead {
  'file'?: (string);
  'values'?: (string)[];
  'rows'?: (number | string | Long);
  'deleteSets'?: (_damson_v1_DeleteSet)[];
  'checksum'?: (string);
  'part'?: (_damson_v1_StripeRead_Part | null);
  'sample'?: (_damson_v1_StripeRead_Sample | null);
  'isLastRead'?: (boolean);
  '_part'?: "part";
  '_sample'?: "sample";
  '_isLastRead'?: "isLastRead";
}

export interface StripeRead__Output {
  'file': (string);
  'values': (string)[];
  'rows': (number);
  'deleteSets': (_damson_v1_DeleteSet__Output)[];
  'checksum': (string);
  'part'?: (_damson_v1_StripeRead_Part__Output | null);
  'sample'?: (_damson_v1_StripeRead_Sample__Output | null);
  'isLastRead'?: (boolean);
}
