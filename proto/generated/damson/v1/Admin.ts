// Original file: admin.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { BackupReply as _damson_v1_BackupReply, BackupReply__Output as _damson_v1_BackupReply__Output } from '../../damson/v1/BackupReply.ts';
import type { BackupRequest as _damson_v1_BackupRequest, BackupRequest__Output as _damson_v1_BackupRequest__Output } from '../../damson/v1/BackupRequest.ts';
import type { ClusterStatus as _damson_v1_ClusterStatus, ClusterStatus__Output as _damson_v1_ClusterStatus__Output } from '../../damson/v1/ClusterStatus.ts';
import type { Configuration as _damson_v1_Configuration, Configuration__Output as _damson_v1_Configuration__Output } from '../../damson/v1/Configuration.ts';
import type { HealthReport as _damson_v1_HealthReport, HealthReport__Output as _damson_v1_HealthReport__Output } from '../../damson/v1/HealthReport.ts';
import type { StatusRequest as _damson_v1_StatusRequest, StatusRequest__Output as _damson_v1_StatusRequest__Output } from '../../damson/v1/StatusRequest.ts';

export interface AdminClient extends grpc.Client {
  Backup(argument: _damson_v1_BackupRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  Backup(argument: _damson_v1_BackupRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  Backup(argument: _damson_v1_BackupRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  Backup(argument: _damson_v1_BackupRequest, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  backup(argument: _damson_v1_BackupRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  backup(argument: _damson_v1_BackupRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  backup(argument: _damson_v1_BackupRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  backup(argument: _damson_v1_BackupRequest, callback: grpc.requestCallback<_damson_v1_BackupReply__Output>): grpc.ClientUnaryCall;
  
  Configure(argument: _damson_v1_Configuration, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  Configure(argument: _damson_v1_Configuration, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  Configure(argument: _damson_v1_Configuration, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  Configure(argument: _damson_v1_Configuration, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  configure(argument: _damson_v1_Configuration, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  configure(argument: _damson_v1_Configuration, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  configure(argument: _damson_v1_Configuration, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  configure(argument: _damson_v1_Configuration, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  
  Health(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  Health(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  Health(argument: _damson_v1_StatusRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  Health(argument: _damson_v1_StatusRequest, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  health(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  health(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  health(argument: _damson_v1_StatusRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  health(argument: _damson_v1_StatusRequest, callback: grpc.requestCallback<_damson_v1_HealthReport__Output>): grpc.ClientUnaryCall;
  
  Status(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  Status(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  Status(argument: _damson_v1_StatusRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  Status(argument: _damson_v1_StatusRequest, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  status(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  status(argument: _damson_v1_StatusRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  status(argument: _damson_v1_StatusRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  status(argument: _damson_v1_StatusRequest, callback: grpc.requestCallback<_damson_v1_ClusterStatus__Output>): grpc.ClientUnaryCall;
  
}

export interface AdminHandlers extends grpc.UntypedServiceImplementation {
  Backup: grpc.handleUnaryCall<_damson_v1_BackupRequest__Output, _damson_v1_BackupReply>;
  
  Configure: grpc.handleUnaryCall<_damson_v1_Configuration__Output, _damson_v1_ClusterStatus>;
  
  Health: grpc.handleUnaryCall<_damson_v1_StatusRequest__Output, _damson_v1_HealthReport>;
  
  Status: grpc.handleUnaryCall<_damson_v1_StatusRequest__Output, _damson_v1_ClusterStatus>;
  
}

export interface AdminDefinition extends grpc.ServiceDefinition {
  Backup: MethodDefinition<_damson_v1_BackupRequest, _damson_v1_BackupReply, _damson_v1_BackupRequest__Output, _damson_v1_BackupReply__Output>
  Configure: MethodDefinition<_damson_v1_Configuration, _damson_v1_ClusterStatus, _damson_v1_Configuration__Output, _damson_v1_ClusterStatus__Output>
  Health: MethodDefinition<_damson_v1_StatusRequest, _damson_v1_HealthReport, _damson_v1_StatusRequest__Output, _damson_v1_HealthReport__Output>
  Status: MethodDefinition<_damson_v1_StatusRequest, _damson_v1_ClusterStatus, _damson_v1_StatusRequest__Output, _damson_v1_ClusterStatus__Output>
}
