// Original file: succession.proto

import type { Roster as _damson_v1_Roster, Roster__Output as _damson_v1_Roster__Output } from '../../damson/v1/Roster.ts';

export interface Appointment {
  'roster'?: (_damson_v1_Roster | null);
  'partner'?: (string);
  'member'?: (number);
}

export interface Appointment__Output {
  'roster': (_damson_v1_Roster__Output | null);
  'partner': (string);
  'member': (number);
}
