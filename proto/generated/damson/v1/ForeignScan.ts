// Original file: foreign.proto

import type { Evaluation as _damson_v1_Evaluation, Evaluation__Output as _damson_v1_Evaluation__Output } from '../../damson/v1/Evaluation.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Shape as _damson_v1_Shape, Shape__Output as _damson_v1_Shape__Output } from '../../damson/v1/Shape.ts';
import type { ForeignFilter as _damson_v1_ForeignFilter, ForeignFilter__Output as _damson_v1_ForeignFilter__Output } from '../../damson/v1/ForeignFilter.ts';
import type { FileFormat as _damson_v1_FileFormat, FileFormat__Output as _damson_v1_FileFormat__Output } from '../../damson/v1/FileFormat.ts';
import type { _damson_v1_ForeignTable_Column, _damson_v1_ForeignTable_Column__Output } from '../../damson/v1/ForeignTable.ts';
import type { WrapperScan as _damson_v1_WrapperScan, WrapperScan__Output as _damson_v1_WrapperScan__Output } from '../../damson/v1/WrapperScan.ts';
import type { Split as _damson_v1_Split, Split__Output as _damson_v1_Split__Output } from '../../damson/v1/Split.ts';
import type { Long } from '@grpc/proto-loader';

export interface _damson_v1_ForeignScan_Input_Binary {
  'forms'?: (_damson_v1_ForeignScan_Input_Binary_Form)[];
}

export interface _damson_v1_ForeignScan_Input_Binary__Output {
  'forms': (_damson_v1_ForeignScan_Input_Binary_Form__Output)[];
}

export interface _damson_v1_ForeignScan_Condition {
  'sql'?: (string);
  'columns'?: (number)[];
  'filter'?: (_damson_v1_ForeignFilter | null);
  '_filter'?: "filter";
}

export interface _damson_v1_ForeignScan_Condition__Output {
  'sql': (string);
  'columns': (number)[];
  'filter'?: (_damson_v1_ForeignFilter__Output | null);
}

export interface _damson_v1_ForeignScan_Input_Coordinator {
  'format'?: (_damson_v1_FileFormat | null);
  'columns'?: (_damson_v1_ForeignTable_Column)[];
}

export interface _damson_v1_ForeignScan_Input_Coordinator__Output {
  'format': (_damson_v1_FileFormat__Output | null);
  'columns': (_damson_v1_ForeignTable_Column__Output)[];
}

export interface _damson_v1_ForeignScan_Field_Fast {
  'accepts'?: (string);
  'value'?: (string);
}

export interface _damson_v1_ForeignScan_Field_Fast__Output {
  'accepts': (string);
  'value': (string);
}

export interface _damson_v1_ForeignScan_Field {
  'name'?: (string);
  'stored'?: (string);
  'fast'?: (_damson_v1_ForeignScan_Field_Fast | null);
  'converted'?: (string);
  'family'?: (string);
  'nullFault'?: (_damson_v1_Failure | null);
  'conversion'?: (number);
  'shape'?: (_damson_v1_Shape | null);
  '_fast'?: "fast";
  '_nullFault'?: "nullFault";
  '_shape'?: "shape";
}

export interface _damson_v1_ForeignScan_Field__Output {
  'name': (string);
  'stored': (string);
  'fast'?: (_damson_v1_ForeignScan_Field_Fast__Output | null);
  'converted': (string);
  'family': (string);
  'nullFault'?: (_damson_v1_Failure__Output | null);
  'conversion': (number);
  'shape'?: (_damson_v1_Shape__Output | null);
}

export interface _damson_v1_ForeignScan_Input_Binary_Form {
  'name'?: (string);
  'elementOid'?: (number);
  '_elementOid'?: "elementOid";
}

export interface _damson_v1_ForeignScan_Input_Binary_Form__Output {
  'name': (string);
  'elementOid'?: (number);
}

export interface _damson_v1_ForeignScan_Input_HeldFile {
  'columns'?: (_damson_v1_ForeignTable_Column)[];
  'size'?: (number | string | Long);
  'share'?: (_damson_v1_ForeignScan_Input_HeldFile_Share | null);
}

export interface _damson_v1_ForeignScan_Input_HeldFile__Output {
  'columns': (_damson_v1_ForeignTable_Column__Output)[];
  'size': (number);
  'share': (_damson_v1_ForeignScan_Input_HeldFile_Share__Output | null);
}

export interface _damson_v1_ForeignScan_Input {
  'coordinator'?: (_damson_v1_ForeignScan_Input_Coordinator | null);
  'wrapper'?: (_damson_v1_ForeignScan_Input_Wrapper | null);
  'heldFile'?: (_damson_v1_ForeignScan_Input_HeldFile | null);
  'binary'?: (_damson_v1_ForeignScan_Input_Binary | null);
  'kind'?: "coordinator"|"wrapper"|"heldFile"|"binary";
}

export interface _damson_v1_ForeignScan_Input__Output {
  'coordinator'?: (_damson_v1_ForeignScan_Input_Coordinator__Output | null);
  'wrapper'?: (_damson_v1_ForeignScan_Input_Wrapper__Output | null);
  'heldFile'?: (_damson_v1_ForeignScan_Input_HeldFile__Output | null);
  'binary'?: (_damson_v1_ForeignScan_Input_Binary__Output | null);
}

export interface _damson_v1_ForeignScan_Input_HeldFile_Share {
  'index'?: (number);
  'of'?: (number);
}

export interface _damson_v1_ForeignScan_Input_HeldFile_Share__Output {
  'index': (number);
  'of': (number);
}

export interface _damson_v1_ForeignScan_Value {
  'fieldIndex'?: (number);
  'fieldSql'?: (string);
  'origin'?: "fieldIndex"|"fieldSql";
}

export interface _damson_v1_ForeignScan_Value__Output {
  'fieldIndex'?: (number);
  'fieldSql'?: (string);
}

export interface _damson_v1_ForeignScan_Input_Wrapper {
  'request'?: (_damson_v1_WrapperScan | null);
  'splits'?: (_damson_v1_Split)[];
  'timeoutSeconds'?: (number | string);
}

export interface _damson_v1_ForeignScan_Input_Wrapper__Output {
  'request': (_damson_v1_WrapperScan__Output | null);
  'splits': (_damson_v1_Split__Output)[];
  'timeoutSeconds': (number);
}

export interface ForeignScan {
  'topic'?: (string);
  'wrapper'?: (string);
  'subject'?: (string);
  'fields'?: (_damson_v1_ForeignScan_Field)[];
  'values'?: (_damson_v1_ForeignScan_Value)[];
  'conditions'?: (_damson_v1_ForeignScan_Condition)[];
  'limit'?: (number | string);
  'workers'?: (number);
  'input'?: (_damson_v1_ForeignScan_Input | null);
  'countsRejects'?: (boolean);
  'conversions'?: (_damson_v1_Evaluation)[];
  '_limit'?: "limit";
  '_workers'?: "workers";
}

export interface ForeignScan__Output {
  'topic': (string);
  'wrapper': (string);
  'subject': (string);
  'fields': (_damson_v1_ForeignScan_Field__Output)[];
  'values': (_damson_v1_ForeignScan_Value__Output)[];
  'conditions': (_damson_v1_ForeignScan_Condition__Output)[];
  'limit'?: (number);
  'workers'?: (number);
  'input': (_damson_v1_ForeignScan_Input__Output | null);
  'countsRejects': (boolean);
  'conversions': (_damson_v1_Evaluation__Output)[];
}
