import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { ReplicationClient as _damson_v1_ReplicationClient, ReplicationDefinition as _damson_v1_ReplicationDefinition } from './damson/v1/Replication.ts';
import type { ReplicationBytes as _damson_v1_ReplicationBytes, ReplicationBytes__Output as _damson_v1_ReplicationBytes__Output } from './damson/v1/ReplicationBytes.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Replication: SubtypeConstructor<typeof grpc.Client, _damson_v1_ReplicationClient> & { service: _damson_v1_ReplicationDefinition }
      ReplicationBytes: MessageTypeDefinition<_damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes__Output>
    }
  }
}

