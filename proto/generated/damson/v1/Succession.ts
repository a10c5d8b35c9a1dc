// Original file: succession.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { Appointment as _damson_v1_Appointment, Appointment__Output as _damson_v1_Appointment__Output } from '../../damson/v1/Appointment.ts';
import type { CarriedBytes as _damson_v1_CarriedBytes, CarriedBytes__Output as _damson_v1_CarriedBytes__Output } from '../../damson/v1/CarriedBytes.ts';
import type { CarriedList as _damson_v1_CarriedList, CarriedList__Output as _damson_v1_CarriedList__Output } from '../../damson/v1/CarriedList.ts';
import type { CarriedRange as _damson_v1_CarriedRange, CarriedRange__Output as _damson_v1_CarriedRange__Output } from '../../damson/v1/CarriedRange.ts';
import type { MemberReport as _damson_v1_MemberReport, MemberReport__Output as _damson_v1_MemberReport__Output } from '../../damson/v1/MemberReport.ts';
import type { StandbyPlace as _damson_v1_StandbyPlace, StandbyPlace__Output as _damson_v1_StandbyPlace__Output } from '../../damson/v1/StandbyPlace.ts';

export interface SuccessionClient extends grpc.Client {
  Appoint(argument: _damson_v1_Appointment, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  Appoint(argument: _damson_v1_Appointment, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  Appoint(argument: _damson_v1_Appointment, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  Appoint(argument: _damson_v1_Appointment, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  appoint(argument: _damson_v1_Appointment, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  appoint(argument: _damson_v1_Appointment, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  appoint(argument: _damson_v1_Appointment, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  appoint(argument: _damson_v1_Appointment, callback: grpc.requestCallback<_damson_v1_MemberReport__Output>): grpc.ClientUnaryCall;
  
  ListCarried(argument: _damson_v1_StandbyPlace, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  ListCarried(argument: _damson_v1_StandbyPlace, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  ListCarried(argument: _damson_v1_StandbyPlace, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  ListCarried(argument: _damson_v1_StandbyPlace, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  listCarried(argument: _damson_v1_StandbyPlace, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  listCarried(argument: _damson_v1_StandbyPlace, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  listCarried(argument: _damson_v1_StandbyPlace, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  listCarried(argument: _damson_v1_StandbyPlace, callback: grpc.requestCallback<_damson_v1_CarriedList__Output>): grpc.ClientUnaryCall;
  
  ReadCarried(argument: _damson_v1_CarriedRange, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  ReadCarried(argument: _damson_v1_CarriedRange, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  ReadCarried(argument: _damson_v1_CarriedRange, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  ReadCarried(argument: _damson_v1_CarriedRange, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  readCarried(argument: _damson_v1_CarriedRange, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  readCarried(argument: _damson_v1_CarriedRange, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  readCarried(argument: _damson_v1_CarriedRange, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  readCarried(argument: _damson_v1_CarriedRange, callback: grpc.requestCallback<_damson_v1_CarriedBytes__Output>): grpc.ClientUnaryCall;
  
}

export interface SuccessionHandlers extends grpc.UntypedServiceImplementation {
  Appoint: grpc.handleUnaryCall<_damson_v1_Appointment__Output, _damson_v1_MemberReport>;
  
  ListCarried: grpc.handleUnaryCall<_damson_v1_StandbyPlace__Output, _damson_v1_CarriedList>;
  
  ReadCarried: grpc.handleUnaryCall<_damson_v1_CarriedRange__Output, _damson_v1_CarriedBytes>;
  
}

export interface SuccessionDefinition extends grpc.ServiceDefinition {
  Appoint: MethodDefinition<_damson_v1_Appointment, _damson_v1_MemberReport, _damson_v1_Appointment__Output, _damson_v1_MemberReport__Output>
  ListCarried: MethodDefinition<_damson_v1_StandbyPlace, _damson_v1_CarriedList, _damson_v1_StandbyPlace__Output, _damson_v1_CarriedList__Output>
  ReadCarried: MethodDefinition<_damson_v1_CarriedRange, _damson_v1_CarriedBytes, _damson_v1_CarriedRange__Output, _damson_v1_CarriedBytes__Output>
}
