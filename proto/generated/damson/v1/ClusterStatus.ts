// Original file: admin.proto

import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from '../../damson/v1/Failure.ts';
import type { Long } from '@grpc/proto-loader';

export interface ClusterStatus {
  'error'?: (_damson_v1_Failure | null);
  'segments'?: (number);
  'targetSegments'?: (number);
  'segmentsInUse'?: (number);
  'resizing'?: (boolean);
  'tablesDone'?: (number);
  'tablesTotal'?: (number);
  'movedRows'?: (number | string | Long);
  'blockedBy'?: (string);
  'lastError'?: (string);
  'downSegments'?: (number)[];
  'mirrors'?: (boolean);
  'unmirroredFiles'?: (number | string | Long);
  'anserWorkersUp'?: (number);
  'protocol'?: (string);
  'backupBytesDone'?: (number | string | Long);
  'backupBytesTotal'?: (number | string | Long);
  'drainedSegments'?: (number)[];
  'settingsError'?: (string);
}

export interface ClusterStatus__Output {
  'error': (_damson_v1_Failure__Output | null);
  'segments': (number);
  'targetSegments': (number);
  'segmentsInUse': (number);
  'resizing': (boolean);
  'tablesDone': (number);
  'tablesTotal': (number);
  'movedRows': (number);
  'blockedBy': (string);
  'lastError': (string);
  'downSegments': (number)[];
  'mirrors': (boolean);
  'unmirroredFiles': (number);
  'anserWorkersUp': (number);
  'protocol': (string);
  'backupBytesDone': (number);
  'backupBytesTotal': (number);
  'drainedSegments': (number)[];
  'settingsError': (string);
}
