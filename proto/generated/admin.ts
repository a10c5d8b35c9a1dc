import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { AdminClient as _damson_v1_AdminClient, AdminDefinition as _damson_v1_AdminDefinition } from './damson/v1/Admin.ts';
import type { BackupReply as _damson_v1_BackupReply, BackupReply__Output as _damson_v1_BackupReply__Output } from './damson/v1/BackupReply.ts';
import type { BackupRequest as _damson_v1_BackupRequest, BackupRequest__Output as _damson_v1_BackupRequest__Output } from './damson/v1/BackupRequest.ts';
import type { ClusterStatus as _damson_v1_ClusterStatus, ClusterStatus__Output as _damson_v1_ClusterStatus__Output } from './damson/v1/ClusterStatus.ts';
import type { Configuration as _damson_v1_Configuration, Configuration__Output as _damson_v1_Configuration__Output } from './damson/v1/Configuration.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { HealthLine as _damson_v1_HealthLine, HealthLine__Output as _damson_v1_HealthLine__Output } from './damson/v1/HealthLine.ts';
import type { HealthReport as _damson_v1_HealthReport, HealthReport__Output as _damson_v1_HealthReport__Output } from './damson/v1/HealthReport.ts';
import type { LiveSettings as _damson_v1_LiveSettings, LiveSettings__Output as _damson_v1_LiveSettings__Output } from './damson/v1/LiveSettings.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';
import type { StatusRequest as _damson_v1_StatusRequest, StatusRequest__Output as _damson_v1_StatusRequest__Output } from './damson/v1/StatusRequest.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Admin: SubtypeConstructor<typeof grpc.Client, _damson_v1_AdminClient> & { service: _damson_v1_AdminDefinition }
      BackupReply: MessageTypeDefinition<_damson_v1_BackupReply, _damson_v1_BackupReply__Output>
      BackupRequest: MessageTypeDefinition<_damson_v1_BackupRequest, _damson_v1_BackupRequest__Output>
      ClusterStatus: MessageTypeDefinition<_damson_v1_ClusterStatus, _damson_v1_ClusterStatus__Output>
      Configuration: MessageTypeDefinition<_damson_v1_Configuration, _damson_v1_Configuration__Output>
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      HealthLine: MessageTypeDefinition<_damson_v1_HealthLine, _damson_v1_HealthLine__Output>
      HealthReport: MessageTypeDefinition<_damson_v1_HealthReport, _damson_v1_HealthReport__Output>
      LiveSettings: MessageTypeDefinition<_damson_v1_LiveSettings, _damson_v1_LiveSettings__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
      StatusRequest: MessageTypeDefinition<_damson_v1_StatusRequest, _damson_v1_StatusRequest__Output>
    }
  }
}

