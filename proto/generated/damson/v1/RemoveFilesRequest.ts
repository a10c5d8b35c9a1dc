// Original file: engine.proto


export interface RemoveFilesRequest {
  'lease'?: (string);
  'files'?: (string)[];
}

export interface RemoveFilesRequest__Output {
  'lease': (string);
  'files': (string)[];
}
