// Original file: engine.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { AttendRequest as _damson_v1_AttendRequest, AttendRequest__Output as _damson_v1_AttendRequest__Output } from '../../damson/v1/AttendRequest.ts';
import type { Chunk as _damson_v1_Chunk, Chunk__Output as _damson_v1_Chunk__Output } from '../../damson/v1/Chunk.ts';
import type { EpochRequest as _damson_v1_EpochRequest, EpochRequest__Output as _damson_v1_EpochRequest__Output } from '../../damson/v1/EpochRequest.ts';
import type { JsonReply as _damson_v1_JsonReply, JsonReply__Output as _damson_v1_JsonReply__Output } from '../../damson/v1/JsonReply.ts';
import type { Lease as _damson_v1_Lease, Lease__Output as _damson_v1_Lease__Output } from '../../damson/v1/Lease.ts';
import type { LeaseRef as _damson_v1_LeaseRef, LeaseRef__Output as _damson_v1_LeaseRef__Output } from '../../damson/v1/LeaseRef.ts';
import type { QueryKeys as _damson_v1_QueryKeys, QueryKeys__Output as _damson_v1_QueryKeys__Output } from '../../damson/v1/QueryKeys.ts';
import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { RemoveFilesRequest as _damson_v1_RemoveFilesRequest, RemoveFilesRequest__Output as _damson_v1_RemoveFilesRequest__Output } from '../../damson/v1/RemoveFilesRequest.ts';
import type { RunReply as _damson_v1_RunReply, RunReply__Output as _damson_v1_RunReply__Output } from '../../damson/v1/RunReply.ts';
import type { RunRequest as _damson_v1_RunRequest, RunRequest__Output as _damson_v1_RunRequest__Output } from '../../damson/v1/RunRequest.ts';
import type { ScratchFile as _damson_v1_ScratchFile, ScratchFile__Output as _damson_v1_ScratchFile__Output } from '../../damson/v1/ScratchFile.ts';
import type { SendRequest as _damson_v1_SendRequest, SendRequest__Output as _damson_v1_SendRequest__Output } from '../../damson/v1/SendRequest.ts';
import type { StoredRef as _damson_v1_StoredRef, StoredRef__Output as _damson_v1_StoredRef__Output } from '../../damson/v1/StoredRef.ts';

export interface SegmentClient extends grpc.Client {
  Attend(argument: _damson_v1_AttendRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  Attend(argument: _damson_v1_AttendRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  attend(argument: _damson_v1_AttendRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  attend(argument: _damson_v1_AttendRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  
  EndQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  EndQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  EndQuery(argument: _damson_v1_QueryRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  EndQuery(argument: _damson_v1_QueryRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  FreeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  FreeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  FreeQueries(argument: _damson_v1_QueryKeys, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  FreeQueries(argument: _damson_v1_QueryKeys, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  ListFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListFiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListFiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  ListTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListTasks(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListTasks(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  ListWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListWorkfiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ListWorkfiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  NoteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  NoteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  NoteEpoch(argument: _damson_v1_EpochRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  NoteEpoch(argument: _damson_v1_EpochRequest, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  ReadDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ReadDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ReadDisk(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  ReadDisk(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  ReadFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  ReadFile(argument: _damson_v1_ScratchFile, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readFile(argument: _damson_v1_ScratchFile, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  
  ReadStored(argument: _damson_v1_StoredRef, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  ReadStored(argument: _damson_v1_StoredRef, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readStored(argument: _damson_v1_StoredRef, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readStored(argument: _damson_v1_StoredRef, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  Run(argument: _damson_v1_RunRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  Run(argument: _damson_v1_RunRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  Run(argument: _damson_v1_RunRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  Run(argument: _damson_v1_RunRequest, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  run(argument: _damson_v1_RunRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  run(argument: _damson_v1_RunRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  run(argument: _damson_v1_RunRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  run(argument: _damson_v1_RunRequest, callback: grpc.requestCallback<_damson_v1_RunReply__Output>): grpc.ClientUnaryCall;
  
  SendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  SendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  SendStored(argument: _damson_v1_SendRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  SendStored(argument: _damson_v1_SendRequest, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
  WriteFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  WriteFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  WriteFile(argument: _damson_v1_ScratchFile, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  WriteFile(argument: _damson_v1_ScratchFile, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, callback: grpc.requestCallback<_damson_v1_JsonReply__Output>): grpc.ClientUnaryCall;
  
}

export interface SegmentHandlers extends grpc.UntypedServiceImplementation {
  Attend: grpc.handleServerStreamingCall<_damson_v1_AttendRequest__Output, _damson_v1_Lease>;
  
  EndQuery: grpc.handleUnaryCall<_damson_v1_QueryRef__Output, _damson_v1_JsonReply>;
  
  FreeQueries: grpc.handleUnaryCall<_damson_v1_QueryKeys__Output, _damson_v1_JsonReply>;
  
  ListFiles: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_JsonReply>;
  
  ListTasks: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_JsonReply>;
  
  ListWorkfiles: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_JsonReply>;
  
  NoteEpoch: grpc.handleUnaryCall<_damson_v1_EpochRequest__Output, _damson_v1_JsonReply>;
  
  ReadDisk: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_JsonReply>;
  
  ReadFile: grpc.handleServerStreamingCall<_damson_v1_ScratchFile__Output, _damson_v1_Chunk>;
  
  ReadStored: grpc.handleServerStreamingCall<_damson_v1_StoredRef__Output, _damson_v1_Chunk>;
  
  RemoveFiles: grpc.handleUnaryCall<_damson_v1_RemoveFilesRequest__Output, _damson_v1_JsonReply>;
  
  Run: grpc.handleUnaryCall<_damson_v1_RunRequest__Output, _damson_v1_RunReply>;
  
  SendStored: grpc.handleUnaryCall<_damson_v1_SendRequest__Output, _damson_v1_JsonReply>;
  
  WriteFile: grpc.handleUnaryCall<_damson_v1_ScratchFile__Output, _damson_v1_JsonReply>;
  
}

export interface SegmentDefinition extends grpc.ServiceDefinition {
  Attend: MethodDefinition<_damson_v1_AttendRequest, _damson_v1_Lease, _damson_v1_AttendRequest__Output, _damson_v1_Lease__Output>
  EndQuery: MethodDefinition<_damson_v1_QueryRef, _damson_v1_JsonReply, _damson_v1_QueryRef__Output, _damson_v1_JsonReply__Output>
  FreeQueries: MethodDefinition<_damson_v1_QueryKeys, _damson_v1_JsonReply, _damson_v1_QueryKeys__Output, _damson_v1_JsonReply__Output>
  ListFiles: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_JsonReply, _damson_v1_LeaseRef__Output, _damson_v1_JsonReply__Output>
  ListTasks: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_JsonReply, _damson_v1_LeaseRef__Output, _damson_v1_JsonReply__Output>
  ListWorkfiles: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_JsonReply, _damson_v1_LeaseRef__Output, _damson_v1_JsonReply__Output>
  NoteEpoch: MethodDefinition<_damson_v1_EpochRequest, _damson_v1_JsonReply, _damson_v1_EpochRequest__Output, _damson_v1_JsonReply__Output>
  ReadDisk: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_JsonReply, _damson_v1_LeaseRef__Output, _damson_v1_JsonReply__Output>
  ReadFile: MethodDefinition<_damson_v1_ScratchFile, _damson_v1_Chunk, _damson_v1_ScratchFile__Output, _damson_v1_Chunk__Output>
  ReadStored: MethodDefinition<_damson_v1_StoredRef, _damson_v1_Chunk, _damson_v1_StoredRef__Output, _damson_v1_Chunk__Output>
  RemoveFiles: MethodDefinition<_damson_v1_RemoveFilesRequest, _damson_v1_JsonReply, _damson_v1_RemoveFilesRequest__Output, _damson_v1_JsonReply__Output>
  Run: MethodDefinition<_damson_v1_RunRequest, _damson_v1_RunReply, _damson_v1_RunRequest__Output, _damson_v1_RunReply__Output>
  SendStored: MethodDefinition<_damson_v1_SendRequest, _damson_v1_JsonReply, _damson_v1_SendRequest__Output, _damson_v1_JsonReply__Output>
  WriteFile: MethodDefinition<_damson_v1_ScratchFile, _damson_v1_JsonReply, _damson_v1_ScratchFile__Output, _damson_v1_JsonReply__Output>
}
