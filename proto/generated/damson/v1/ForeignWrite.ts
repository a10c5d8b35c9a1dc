// Original file: foreign.proto

import type { WrapperRequest as _damson_v1_WrapperRequest, WrapperRequest__Output as _damson_v1_WrapperRequest__Output } from '../../damson/v1/WrapperRequest.ts';

export interface ForeignWrite {
  'transcodeTopic'?: (string);
  'label'?: (string);
  'subject'?: (string);
  'request'?: (_damson_v1_WrapperRequest | null);
  'node'?: (number);
  'select'?: (string);
  'isParquet'?: (boolean);
  'header'?: (string);
  'compression'?: (string);
  'fileName'?: (string);
  'timeoutSeconds'?: (number | string);
  '_transcodeTopic'?: "transcodeTopic";
  '_header'?: "header";
  '_compression'?: "compression";
}

export interface ForeignWrite__Output {
  'transcodeTopic'?: (string);
  'label': (string);
  'subject': (string);
  'request': (_damson_v1_WrapperRequest__Output | null);
  'node': (number);
  'select': (string);
  'isParquet': (boolean);
  'header'?: (string);
  'compression'?: (string);
  'fileName': (string);
  'timeoutSeconds': (number);
}
