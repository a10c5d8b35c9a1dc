// Original file: foreign.proto

import type { WrapperRequest as _damson_v1_WrapperRequest, WrapperRequest__Output as _damson_v1_WrapperRequest__Output } from '../../damson/v1/WrapperRequest.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_ForeignWrite_Delivery {
  'spooled'?: (_damson_v1_ForeignWrite_Delivery_Spooled | null);
  'label'?: (string);
  'subject'?: (string);
  'request'?: (_damson_v1_WrapperRequest | null);
  'node'?: (number);
  'header'?: (string);
  'isEncoded'?: (boolean);
  'fileName'?: (string);
  'timeoutSeconds'?: (number | string);
  '_header'?: "header";
}

export interface _damson_v1_ForeignWrite_Delivery__Output {
  'spooled': (_damson_v1_ForeignWrite_Delivery_Spooled__Output | null);
  'label': (string);
  'subject': (string);
  'request': (_damson_v1_WrapperRequest__Output | null);
  'node': (number);
  'header'?: (string);
  'isEncoded': (boolean);
  'fileName': (string);
  'timeoutSeconds': (number);
}

export interface _damson_v1_ForeignWrite_Delivery_Spooled {
  'path'?: (string);
  'rows'?: (number | string | Long);
}

export interface _damson_v1_ForeignWrite_Delivery_Spooled__Output {
  'path': (string);
  'rows': (number);
}

export interface ForeignWrite {
  'topic'?: (string);
  'select'?: (string);
  'orderBy'?: (string);
  'isParquet'?: (boolean);
  'compression'?: (string);
  'delivery'?: (_damson_v1_ForeignWrite_Delivery | null);
  '_orderBy'?: "orderBy";
  '_compression'?: "compression";
  '_delivery'?: "delivery";
}

export interface ForeignWrite__Output {
  'topic': (string);
  'select': (string);
  'orderBy'?: (string);
  'isParquet': (boolean);
  'compression'?: (string);
  'delivery'?: (_damson_v1_ForeignWrite_Delivery__Output | null);
}
