// Original file: task.proto

import type { Row as _damson_v1_Row, Row__Output as _damson_v1_Row__Output } from '../../damson/v1/Row.ts';
import type { WrittenFile as _damson_v1_WrittenFile, WrittenFile__Output as _damson_v1_WrittenFile__Output } from '../../damson/v1/WrittenFile.ts';
import type { CountedLimit as _damson_v1_CountedLimit, CountedLimit__Output as _damson_v1_CountedLimit__Output } from '../../damson/v1/CountedLimit.ts';
import type { Report as _damson_v1_Report, Report__Output as _damson_v1_Report__Output } from '../../damson/v1/Report.ts';
import type { Long } from '@grpc/proto-loader';

export interface TaskResult {
  'rowCount'?: (number | string | Long);
  'milliseconds'?: (number | string);
  'bytesSent'?: (number | string | Long);
  'spillBytes'?: (number | string | Long);
  'reached'?: (number)[];
  'rows'?: (_damson_v1_Row)[];
  'files'?: (_damson_v1_WrittenFile)[];
  'profile'?: (_damson_v1_CountedLimit)[];
  'reports'?: ({[key: string]: _damson_v1_Report});
  '_spillBytes'?: "spillBytes";
}

export interface TaskResult__Output {
  'rowCount': (number);
  'milliseconds': (number);
  'bytesSent': (number);
  'spillBytes'?: (number);
  'reached': (number)[];
  'rows': (_damson_v1_Row__Output)[];
  'files': (_damson_v1_WrittenFile__Output)[];
  'profile': (_damson_v1_CountedLimit__Output)[];
  'reports': ({[key: string]: _damson_v1_Report__Output});
}
