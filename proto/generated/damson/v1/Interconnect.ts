// Original file: engine.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { Answer as _damson_v1_Answer, Answer__Output as _damson_v1_Answer__Output } from '../../damson/v1/Answer.ts';
import type { Delivery as _damson_v1_Delivery, Delivery__Output as _damson_v1_Delivery__Output } from '../../damson/v1/Delivery.ts';
import type { FilePart as _damson_v1_FilePart, FilePart__Output as _damson_v1_FilePart__Output } from '../../damson/v1/FilePart.ts';
import type { JsonReply as _damson_v1_JsonReply, JsonReply__Output as _damson_v1_JsonReply__Output } from '../../damson/v1/JsonReply.ts';
import type { Question as _damson_v1_Question, Question__Output as _damson_v1_Question__Output } from '../../damson/v1/Question.ts';

export interface InterconnectClient extends grpc.Client {
  Ask(argument: _damson_v1_Question, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  Ask(argument: _damson_v1_Question, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  Ask(argument: _damson_v1_Question, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  Ask(argument: _damson_v1_Question, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_Question, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_Question, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_Question, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_Question, callback: grpc.requestCallback<_damson_v1_Answer__Output>): grpc.ClientUnaryCall;
  
  Deliver(argument: _damson_v1_Delivery, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  Deliver(argument: _damson_v1_Delivery, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  Deliver(argument: _damson_v1_Delivery, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  Deliver(argument: _damson_v1_Delivery, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  deliver(argument: _damson_v1_Delivery, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  deliver(argument: _damson_v1_Delivery, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  deliver(argument: _damson_v1_Delivery, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  deliver(argument: _damson_v1_Delivery, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  Push(metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  Push(metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  Push(options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  Push(callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  
}

export interface InterconnectHandlers extends grpc.UntypedServiceImplementation {
  Ask: grpc.handleUnaryCall<_damson_v1_Question__Output, _damson_v1_Answer>;
  
  Deliver: grpc.handleUnaryCall<_damson_v1_Delivery__Output, _damson_v1_JsonReply>;
  
  Push: grpc.handleClientStreamingCall<_damson_v1_FilePart__Output, _damson_v1_JsonReply>;
  
}

export interface InterconnectDefinition extends grpc.ServiceDefinition {
  Ask: MethodDefinition<_damson_v1_Question, _damson_v1_Answer, _damson_v1_Question__Output, _damson_v1_Answer__Output>
  Deliver: MethodDefinition<_damson_v1_Delivery, _damson_v1_JsonReply, _damson_v1_Delivery__Output, _damson_v1_JsonReply__Output>
  Push: MethodDefinition<_damson_v1_FilePart, _damson_v1_JsonReply, _damson_v1_FilePart__Output, _damson_v1_JsonReply__Output>
}
