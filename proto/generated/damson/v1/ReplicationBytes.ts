// Original file: replication.proto


export interface ReplicationBytes {
  'follower'?: (string);
  'content'?: (Buffer | Uint8Array | string);
}

export interface ReplicationBytes__Output {
  'follower': (string);
  'content': (Buffer);
}
