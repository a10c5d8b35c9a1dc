// Original file: admin.proto

import type { LiveSettings as _damson_v1_LiveSettings, LiveSettings__Output as _damson_v1_LiveSettings__Output } from '../../damson/v1/LiveSettings.ts';

export interface Configuration {
  'segments'?: (string)[];
  'anserWorkers'?: (string)[];
  'draining'?: (number)[];
  'settings'?: (_damson_v1_LiveSettings | null);
}

export interface Configuration__Output {
  'segments': (string)[];
  'anserWorkers': (string)[];
  'draining': (number)[];
  'settings': (_damson_v1_LiveSettings__Output | null);
}
