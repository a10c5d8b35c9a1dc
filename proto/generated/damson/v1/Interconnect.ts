// Original file: engine.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { AskReply as _damson_v1_AskReply, AskReply__Output as _damson_v1_AskReply__Output } from '../../damson/v1/AskReply.ts';
import type { AskRequest as _damson_v1_AskRequest, AskRequest__Output as _damson_v1_AskRequest__Output } from '../../damson/v1/AskRequest.ts';
import type { Delivery as _damson_v1_Delivery, Delivery__Output as _damson_v1_Delivery__Output } from '../../damson/v1/Delivery.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from '../../damson/v1/Done.ts';
import type { FilePart as _damson_v1_FilePart, FilePart__Output as _damson_v1_FilePart__Output } from '../../damson/v1/FilePart.ts';
import type { Receipt as _damson_v1_Receipt, Receipt__Output as _damson_v1_Receipt__Output } from '../../damson/v1/Receipt.ts';

export interface InterconnectClient extends grpc.Client {
  Ask(argument: _damson_v1_AskRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  Ask(argument: _damson_v1_AskRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  Ask(argument: _damson_v1_AskRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  Ask(argument: _damson_v1_AskRequest, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_AskRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_AskRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_AskRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  ask(argument: _damson_v1_AskRequest, callback: grpc.requestCallback<_damson_v1_AskReply__Output>): grpc.ClientUnaryCall;
  
  Deliver(metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_Delivery, _damson_v1_Receipt__Output>;
  Deliver(options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_Delivery, _damson_v1_Receipt__Output>;
  deliver(metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_Delivery, _damson_v1_Receipt__Output>;
  deliver(options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_Delivery, _damson_v1_Receipt__Output>;
  
  Push(metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  Push(metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  Push(options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  Push(callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  push(callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientWritableStream<_damson_v1_FilePart>;
  
}

export interface InterconnectHandlers extends grpc.UntypedServiceImplementation {
  Ask: grpc.handleUnaryCall<_damson_v1_AskRequest__Output, _damson_v1_AskReply>;
  
  Deliver: grpc.handleBidiStreamingCall<_damson_v1_Delivery__Output, _damson_v1_Receipt>;
  
  Push: grpc.handleClientStreamingCall<_damson_v1_FilePart__Output, _damson_v1_Done>;
  
}

export interface InterconnectDefinition extends grpc.ServiceDefinition {
  Ask: MethodDefinition<_damson_v1_AskRequest, _damson_v1_AskReply, _damson_v1_AskRequest__Output, _damson_v1_AskReply__Output>
  Deliver: MethodDefinition<_damson_v1_Delivery, _damson_v1_Receipt, _damson_v1_Delivery__Output, _damson_v1_Receipt__Output>
  Push: MethodDefinition<_damson_v1_FilePart, _damson_v1_Done, _damson_v1_FilePart__Output, _damson_v1_Done__Output>
}
