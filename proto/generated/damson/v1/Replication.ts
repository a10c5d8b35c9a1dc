// Original file: replication.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { ReplicationBytes as _damson_v1_ReplicationBytes, ReplicationBytes__Output as _damson_v1_ReplicationBytes__Output } from '../../damson/v1/ReplicationBytes.ts';

export interface ReplicationClient extends grpc.Client {
  Connect(metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes__Output>;
  Connect(options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes__Output>;
  connect(metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes__Output>;
  connect(options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes__Output>;
  
}

export interface ReplicationHandlers extends grpc.UntypedServiceImplementation {
  Connect: grpc.handleBidiStreamingCall<_damson_v1_ReplicationBytes__Output, _damson_v1_ReplicationBytes>;
  
}

export interface ReplicationDefinition extends grpc.ServiceDefinition {
  Connect: MethodDefinition<_damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes, _damson_v1_ReplicationBytes__Output, _damson_v1_ReplicationBytes__Output>
}
