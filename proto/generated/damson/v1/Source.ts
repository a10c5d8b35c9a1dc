// Original file: task.proto

import type { Column as _damson_v1_Column, Column__Output as _damson_v1_Column__Output } from '../../damson/v1/Column.ts';
import type { StripeRead as _damson_v1_StripeRead, StripeRead__Output as _damson_v1_StripeRead__Output } from '../../damson/v1/StripeRead.ts';
import type { Evaluation as _damson_v1_Evaluation, Evaluation__Output as _damson_v1_Evaluation__Output } from '../../damson/v1/Evaluation.ts';
import type { DeleteSet as _damson_v1_DeleteSet, DeleteSet__Output as _damson_v1_DeleteSet__Output } from '../../damson/v1/DeleteSet.ts';
import type { FilterChannel as _damson_v1_FilterChannel, FilterChannel__Output as _damson_v1_FilterChannel__Output } from '../../damson/v1/FilterChannel.ts';
import type { ForeignScan as _damson_v1_ForeignScan, ForeignScan__Output as _damson_v1_ForeignScan__Output } from '../../damson/v1/ForeignScan.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_Source_DeletedRows {
  'deleteSets'?: (_damson_v1_DeleteSet)[];
}

export interface _damson_v1_Source_DeletedRows__Output {
  'deleteSets': (_damson_v1_DeleteSet__Output)[];
}

export interface _damson_v1_Source_Evaluated {
  'evaluation'?: (_damson_v1_Evaluation | null);
  'selects'?: (string)[];
}

export interface _damson_v1_Source_Evaluated__Output {
  'evaluation': (_damson_v1_Evaluation__Output | null);
  'selects': (string)[];
}

export interface _damson_v1_Source_Filtered {
  'sql'?: (string);
  'hash'?: (string);
  'channel'?: (_damson_v1_FilterChannel | null);
  'label'?: (string);
  'storedRows'?: (number | string | Long);
  '_storedRows'?: "storedRows";
}

export interface _damson_v1_Source_Filtered__Output {
  'sql': (string);
  'hash': (string);
  'channel': (_damson_v1_FilterChannel__Output | null);
  'label': (string);
  'storedRows'?: (number);
}

export interface _damson_v1_Source_Foreign {
  'columns'?: (_damson_v1_Column)[];
  'scan'?: (_damson_v1_ForeignScan | null);
}

export interface _damson_v1_Source_Foreign__Output {
  'columns': (_damson_v1_Column__Output)[];
  'scan': (_damson_v1_ForeignScan__Output | null);
}

export interface _damson_v1_Source_Query {
  'sql'?: (string);
}

export interface _damson_v1_Source_Query__Output {
  'sql': (string);
}

export interface _damson_v1_Source_Spool {
  'spool'?: (string);
  'columns'?: (_damson_v1_Column)[];
  'numberedAs'?: (string);
  '_numberedAs'?: "numberedAs";
}

export interface _damson_v1_Source_Spool__Output {
  'spool': (string);
  'columns': (_damson_v1_Column__Output)[];
  'numberedAs'?: (string);
}

export interface _damson_v1_Source_Stripes {
  'columns'?: (_damson_v1_Column)[];
  'stripes'?: (_damson_v1_StripeRead)[];
}

export interface _damson_v1_Source_Stripes__Output {
  'columns': (_damson_v1_Column__Output)[];
  'stripes': (_damson_v1_StripeRead__Output)[];
}

export interface Source {
  'stripes'?: (_damson_v1_Source_Stripes | null);
  'spool'?: (_damson_v1_Source_Spool | null);
  'deletedRows'?: (_damson_v1_Source_DeletedRows | null);
  'query'?: (_damson_v1_Source_Query | null);
  'filtered'?: (_damson_v1_Source_Filtered | null);
  'foreign'?: (_damson_v1_Source_Foreign | null);
  'evaluated'?: (_damson_v1_Source_Evaluated | null);
  'kind'?: "stripes"|"spool"|"deletedRows"|"query"|"filtered"|"foreign"|"evaluated";
}

export interface Source__Output {
  'stripes'?: (_damson_v1_Source_Stripes__Output | null);
  'spool'?: (_damson_v1_Source_Spool__Output | null);
  'deletedRows'?: (_damson_v1_Source_DeletedRows__Output | null);
  'query'?: (_damson_v1_Source_Query__Output | null);
  'filtered'?: (_damson_v1_Source_Filtered__Output | null);
  'foreign'?: (_damson_v1_Source_Foreign__Output | null);
  'evaluated'?: (_damson_v1_Source_Evaluated__Output | null);
}
