// Original file: foreign.proto

import type { FileFormat as _damson_v1_FileFormat, FileFormat__Output as _damson_v1_FileFormat__Output } from '../../damson/v1/FileFormat.ts';

export interface _damson_v1_ForeignTable_Column {
  'name'?: (string);
  'type'?: (string);
  'typeOid'?: (number);
  'typmod'?: (number);
  'sourceName'?: (string);
}

export interface _damson_v1_ForeignTable_Column__Output {
  'name': (string);
  'type': (string);
  'typeOid': (number);
  'typmod': (number);
  'sourceName': (string);
}

export interface _damson_v1_ForeignTable_User {
  'name'?: (string);
  'isSuperuser'?: (boolean);
}

export interface _damson_v1_ForeignTable_User__Output {
  'name': (string);
  'isSuperuser': (boolean);
}

export interface ForeignTable {
  'schema'?: (string);
  'name'?: (string);
  'columns'?: (_damson_v1_ForeignTable_Column)[];
  'wrapper'?: (string);
  'serverName'?: (string);
  'options'?: ({[key: string]: string});
  'serverOptions'?: ({[key: string]: string});
  'otherOptions'?: ({[key: string]: string});
  'userOptions'?: ({[key: string]: string});
  'format'?: (_damson_v1_FileFormat | null);
  'isServerOwnedBySuperuser'?: (boolean);
  'user'?: (_damson_v1_ForeignTable_User | null);
  'database'?: (string);
}

export interface ForeignTable__Output {
  'schema': (string);
  'name': (string);
  'columns': (_damson_v1_ForeignTable_Column__Output)[];
  'wrapper': (string);
  'serverName': (string);
  'options': ({[key: string]: string});
  'serverOptions': ({[key: string]: string});
  'otherOptions': ({[key: string]: string});
  'userOptions': ({[key: string]: string});
  'format': (_damson_v1_FileFormat__Output | null);
  'isServerOwnedBySuperuser': (boolean);
  'user': (_damson_v1_ForeignTable_User__Output | null);
  'database': (string);
}
