// Original file: anser.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { AnserReply as _damson_v1_AnserReply, AnserReply__Output as _damson_v1_AnserReply__Output } from '../../damson/v1/AnserReply.ts';
import type { FilterPart as _damson_v1_FilterPart, FilterPart__Output as _damson_v1_FilterPart__Output } from '../../damson/v1/FilterPart.ts';
import type { Registration as _damson_v1_Registration, Registration__Output as _damson_v1_Registration__Output } from '../../damson/v1/Registration.ts';
import type { Subscription as _damson_v1_Subscription, Subscription__Output as _damson_v1_Subscription__Output } from '../../damson/v1/Subscription.ts';
import type { WatchRequest as _damson_v1_WatchRequest, WatchRequest__Output as _damson_v1_WatchRequest__Output } from '../../damson/v1/WatchRequest.ts';

export interface AnserClient extends grpc.Client {
  Publish(argument: _damson_v1_FilterPart, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  Publish(argument: _damson_v1_FilterPart, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  Publish(argument: _damson_v1_FilterPart, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  Publish(argument: _damson_v1_FilterPart, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  publish(argument: _damson_v1_FilterPart, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  publish(argument: _damson_v1_FilterPart, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  publish(argument: _damson_v1_FilterPart, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  publish(argument: _damson_v1_FilterPart, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  
  Register(argument: _damson_v1_Registration, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  Register(argument: _damson_v1_Registration, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  register(argument: _damson_v1_Registration, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  register(argument: _damson_v1_Registration, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  
  Subscribe(argument: _damson_v1_Subscription, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  Subscribe(argument: _damson_v1_Subscription, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  Subscribe(argument: _damson_v1_Subscription, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  Subscribe(argument: _damson_v1_Subscription, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  subscribe(argument: _damson_v1_Subscription, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  subscribe(argument: _damson_v1_Subscription, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  subscribe(argument: _damson_v1_Subscription, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  subscribe(argument: _damson_v1_Subscription, callback: grpc.requestCallback<_damson_v1_AnserReply__Output>): grpc.ClientUnaryCall;
  
  Watch(argument: _damson_v1_WatchRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  Watch(argument: _damson_v1_WatchRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  watch(argument: _damson_v1_WatchRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  watch(argument: _damson_v1_WatchRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_AnserReply__Output>;
  
}

export interface AnserHandlers extends grpc.UntypedServiceImplementation {
  Publish: grpc.handleUnaryCall<_damson_v1_FilterPart__Output, _damson_v1_AnserReply>;
  
  Register: grpc.handleServerStreamingCall<_damson_v1_Registration__Output, _damson_v1_AnserReply>;
  
  Subscribe: grpc.handleUnaryCall<_damson_v1_Subscription__Output, _damson_v1_AnserReply>;
  
  Watch: grpc.handleServerStreamingCall<_damson_v1_WatchRequest__Output, _damson_v1_AnserReply>;
  
}

export interface AnserDefinition extends grpc.ServiceDefinition {
  Publish: MethodDefinition<_damson_v1_FilterPart, _damson_v1_AnserReply, _damson_v1_FilterPart__Output, _damson_v1_AnserReply__Output>
  Register: MethodDefinition<_damson_v1_Registration, _damson_v1_AnserReply, _damson_v1_Registration__Output, _damson_v1_AnserReply__Output>
  Subscribe: MethodDefinition<_damson_v1_Subscription, _damson_v1_AnserReply, _damson_v1_Subscription__Output, _damson_v1_AnserReply__Output>
  Watch: MethodDefinition<_damson_v1_WatchRequest, _damson_v1_AnserReply, _damson_v1_WatchRequest__Output, _damson_v1_AnserReply__Output>
}
