// Original file: admin.proto

import type { Long } from '@grpc/proto-loader';

export interface ClusterStatus {
  'error'?: (string);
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
}

export interface ClusterStatus__Output {
  'error': (string);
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
}
