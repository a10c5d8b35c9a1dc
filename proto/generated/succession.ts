import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { Appointment as _damson_v1_Appointment, Appointment__Output as _damson_v1_Appointment__Output } from './damson/v1/Appointment.ts';
import type { CarriedBytes as _damson_v1_CarriedBytes, CarriedBytes__Output as _damson_v1_CarriedBytes__Output } from './damson/v1/CarriedBytes.ts';
import type { CarriedList as _damson_v1_CarriedList, CarriedList__Output as _damson_v1_CarriedList__Output } from './damson/v1/CarriedList.ts';
import type { CarriedRange as _damson_v1_CarriedRange, CarriedRange__Output as _damson_v1_CarriedRange__Output } from './damson/v1/CarriedRange.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { MemberReport as _damson_v1_MemberReport, MemberReport__Output as _damson_v1_MemberReport__Output } from './damson/v1/MemberReport.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';
import type { Roster as _damson_v1_Roster, Roster__Output as _damson_v1_Roster__Output } from './damson/v1/Roster.ts';
import type { StandbyPlace as _damson_v1_StandbyPlace, StandbyPlace__Output as _damson_v1_StandbyPlace__Output } from './damson/v1/StandbyPlace.ts';
import type { SuccessionClient as _damson_v1_SuccessionClient, SuccessionDefinition as _damson_v1_SuccessionDefinition } from './damson/v1/Succession.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Appointment: MessageTypeDefinition<_damson_v1_Appointment, _damson_v1_Appointment__Output>
      CarriedBytes: MessageTypeDefinition<_damson_v1_CarriedBytes, _damson_v1_CarriedBytes__Output>
      CarriedList: MessageTypeDefinition<_damson_v1_CarriedList, _damson_v1_CarriedList__Output>
      CarriedRange: MessageTypeDefinition<_damson_v1_CarriedRange, _damson_v1_CarriedRange__Output>
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      MemberReport: MessageTypeDefinition<_damson_v1_MemberReport, _damson_v1_MemberReport__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
      Roster: MessageTypeDefinition<_damson_v1_Roster, _damson_v1_Roster__Output>
      StandbyPlace: MessageTypeDefinition<_damson_v1_StandbyPlace, _damson_v1_StandbyPlace__Output>
      Succession: SubtypeConstructor<typeof grpc.Client, _damson_v1_SuccessionClient> & { service: _damson_v1_SuccessionDefinition }
    }
  }
}

