// Original file: succession.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Roster as _damson_v1_Roster, Roster__Output as _damson_v1_Roster__Output } from '../../damson/v1/Roster.ts';
import type { Long } from '@grpc/proto-loader';

export interface MemberReport {
  'error'?: (_damson_v1_Failure | null);
  'roster'?: (_damson_v1_Roster | null);
  'role'?: (string);
  'failure'?: (string);
  'hasCatalog'?: (boolean);
  'copy'?: (string);
  'follower'?: (string);
  'isSynchronous'?: (boolean);
  'isStalled'?: (boolean);
  'lagBytes'?: (number | string | Long);
  'isQuiet'?: (boolean);
}

export interface MemberReport__Output {
  'error': (_damson_v1_Failure__Output | null);
  'roster': (_damson_v1_Roster__Output | null);
  'role': (string);
  'failure': (string);
  'hasCatalog': (boolean);
  'copy': (string);
  'follower': (string);
  'isSynchronous': (boolean);
  'isStalled': (boolean);
  'lagBytes': (number);
  'isQuiet': (boolean);
}
