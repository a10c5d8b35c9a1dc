// Original file: succession.proto

import type { Long } from '@grpc/proto-loader';

export interface Roster {
  'version'?: (number | string | Long);
  'term'?: (number | string | Long);
  'leader'?: (number);
  'hasServed'?: (boolean);
  'standby'?: (string);
  'isStandbyReady'?: (boolean);
  'handover'?: (string);
}

export interface Roster__Output {
  'version': (number);
  'term': (number);
  'leader': (number);
  'hasServed': (boolean);
  'standby': (string);
  'isStandbyReady': (boolean);
  'handover': (string);
}
