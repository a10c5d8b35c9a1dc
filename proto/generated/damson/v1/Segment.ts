// Original file: engine.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { AttendRequest as _damson_v1_AttendRequest, AttendRequest__Output as _damson_v1_AttendRequest__Output } from '../../damson/v1/AttendRequest.ts';
import type { CheckReply as _damson_v1_CheckReply, CheckReply__Output as _damson_v1_CheckReply__Output } from '../../damson/v1/CheckReply.ts';
import type { CheckRequest as _damson_v1_CheckRequest, CheckRequest__Output as _damson_v1_CheckRequest__Output } from '../../damson/v1/CheckRequest.ts';
import type { Chunk as _damson_v1_Chunk, Chunk__Output as _damson_v1_Chunk__Output } from '../../damson/v1/Chunk.ts';
import type { DiskUse as _damson_v1_DiskUse, DiskUse__Output as _damson_v1_DiskUse__Output } from '../../damson/v1/DiskUse.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from '../../damson/v1/Done.ts';
import type { EpochRequest as _damson_v1_EpochRequest, EpochRequest__Output as _damson_v1_EpochRequest__Output } from '../../damson/v1/EpochRequest.ts';
import type { FileList as _damson_v1_FileList, FileList__Output as _damson_v1_FileList__Output } from '../../damson/v1/FileList.ts';
import type { FileNames as _damson_v1_FileNames, FileNames__Output as _damson_v1_FileNames__Output } from '../../damson/v1/FileNames.ts';
import type { Lease as _damson_v1_Lease, Lease__Output as _damson_v1_Lease__Output } from '../../damson/v1/Lease.ts';
import type { LeaseRef as _damson_v1_LeaseRef, LeaseRef__Output as _damson_v1_LeaseRef__Output } from '../../damson/v1/LeaseRef.ts';
import type { QueryKeys as _damson_v1_QueryKeys, QueryKeys__Output as _damson_v1_QueryKeys__Output } from '../../damson/v1/QueryKeys.ts';
import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from '../../damson/v1/QueryRef.ts';
import type { Removal as _damson_v1_Removal, Removal__Output as _damson_v1_Removal__Output } from '../../damson/v1/Removal.ts';
import type { RemoveFilesRequest as _damson_v1_RemoveFilesRequest, RemoveFilesRequest__Output as _damson_v1_RemoveFilesRequest__Output } from '../../damson/v1/RemoveFilesRequest.ts';
import type { RunReply as _damson_v1_RunReply, RunReply__Output as _damson_v1_RunReply__Output } from '../../damson/v1/RunReply.ts';
import type { RunRequest as _damson_v1_RunRequest, RunRequest__Output as _damson_v1_RunRequest__Output } from '../../damson/v1/RunRequest.ts';
import type { ScratchFile as _damson_v1_ScratchFile, ScratchFile__Output as _damson_v1_ScratchFile__Output } from '../../damson/v1/ScratchFile.ts';
import type { ScratchPath as _damson_v1_ScratchPath, ScratchPath__Output as _damson_v1_ScratchPath__Output } from '../../damson/v1/ScratchPath.ts';
import type { SendRequest as _damson_v1_SendRequest, SendRequest__Output as _damson_v1_SendRequest__Output } from '../../damson/v1/SendRequest.ts';
import type { StoredRef as _damson_v1_StoredRef, StoredRef__Output as _damson_v1_StoredRef__Output } from '../../damson/v1/StoredRef.ts';
import type { TaskList as _damson_v1_TaskList, TaskList__Output as _damson_v1_TaskList__Output } from '../../damson/v1/TaskList.ts';
import type { WorkfileList as _damson_v1_WorkfileList, WorkfileList__Output as _damson_v1_WorkfileList__Output } from '../../damson/v1/WorkfileList.ts';

export interface SegmentClient extends grpc.Client {
  Attend(argument: _damson_v1_AttendRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  Attend(argument: _damson_v1_AttendRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  attend(argument: _damson_v1_AttendRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  attend(argument: _damson_v1_AttendRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Lease__Output>;
  
  CheckStored(argument: _damson_v1_CheckRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  CheckStored(argument: _damson_v1_CheckRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  CheckStored(argument: _damson_v1_CheckRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  CheckStored(argument: _damson_v1_CheckRequest, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  checkStored(argument: _damson_v1_CheckRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  checkStored(argument: _damson_v1_CheckRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  checkStored(argument: _damson_v1_CheckRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  checkStored(argument: _damson_v1_CheckRequest, callback: grpc.requestCallback<_damson_v1_CheckReply__Output>): grpc.ClientUnaryCall;
  
  EndQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  EndQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  EndQuery(argument: _damson_v1_QueryRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  EndQuery(argument: _damson_v1_QueryRef, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  endQuery(argument: _damson_v1_QueryRef, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  
  FreeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  FreeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  FreeQueries(argument: _damson_v1_QueryKeys, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  FreeQueries(argument: _damson_v1_QueryKeys, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  freeQueries(argument: _damson_v1_QueryKeys, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  
  ListFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  ListFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  ListFiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  ListFiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  listFiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_FileList__Output>): grpc.ClientUnaryCall;
  
  ListTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  ListTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  ListTasks(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  ListTasks(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  listTasks(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_TaskList__Output>): grpc.ClientUnaryCall;
  
  ListWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  ListWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  ListWorkfiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  ListWorkfiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  listWorkfiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_WorkfileList__Output>): grpc.ClientUnaryCall;
  
  NoteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  NoteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  NoteEpoch(argument: _damson_v1_EpochRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  NoteEpoch(argument: _damson_v1_EpochRequest, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  noteEpoch(argument: _damson_v1_EpochRequest, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  
  ReadDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  ReadDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  ReadDisk(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  ReadDisk(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  readDisk(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_DiskUse__Output>): grpc.ClientUnaryCall;
  
  ReadFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  ReadFile(argument: _damson_v1_ScratchFile, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readFile(argument: _damson_v1_ScratchFile, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  
  ReadStored(argument: _damson_v1_StoredRef, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  ReadStored(argument: _damson_v1_StoredRef, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readStored(argument: _damson_v1_StoredRef, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  readStored(argument: _damson_v1_StoredRef, options?: grpc.CallOptions): grpc.ClientReadableStream<_damson_v1_Chunk__Output>;
  
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  RemoveFiles(argument: _damson_v1_RemoveFilesRequest, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  removeFiles(argument: _damson_v1_RemoveFilesRequest, callback: grpc.requestCallback<_damson_v1_Removal__Output>): grpc.ClientUnaryCall;
  
  Run(metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_RunRequest, _damson_v1_RunReply__Output>;
  Run(options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_RunRequest, _damson_v1_RunReply__Output>;
  run(metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_RunRequest, _damson_v1_RunReply__Output>;
  run(options?: grpc.CallOptions): grpc.ClientDuplexStream<_damson_v1_RunRequest, _damson_v1_RunReply__Output>;
  
  SendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  SendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  SendStored(argument: _damson_v1_SendRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  SendStored(argument: _damson_v1_SendRequest, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  sendStored(argument: _damson_v1_SendRequest, callback: grpc.requestCallback<_damson_v1_Done__Output>): grpc.ClientUnaryCall;
  
  TakeNewFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  TakeNewFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  TakeNewFiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  TakeNewFiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  takeNewFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  takeNewFiles(argument: _damson_v1_LeaseRef, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  takeNewFiles(argument: _damson_v1_LeaseRef, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  takeNewFiles(argument: _damson_v1_LeaseRef, callback: grpc.requestCallback<_damson_v1_FileNames__Output>): grpc.ClientUnaryCall;
  
  WriteFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  WriteFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  WriteFile(argument: _damson_v1_ScratchFile, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  WriteFile(argument: _damson_v1_ScratchFile, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, metadata: grpc.Metadata, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, options: grpc.CallOptions, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  writeFile(argument: _damson_v1_ScratchFile, callback: grpc.requestCallback<_damson_v1_ScratchPath__Output>): grpc.ClientUnaryCall;
  
}

export interface SegmentHandlers extends grpc.UntypedServiceImplementation {
  Attend: grpc.handleServerStreamingCall<_damson_v1_AttendRequest__Output, _damson_v1_Lease>;
  
  CheckStored: grpc.handleUnaryCall<_damson_v1_CheckRequest__Output, _damson_v1_CheckReply>;
  
  EndQuery: grpc.handleUnaryCall<_damson_v1_QueryRef__Output, _damson_v1_Done>;
  
  FreeQueries: grpc.handleUnaryCall<_damson_v1_QueryKeys__Output, _damson_v1_Done>;
  
  ListFiles: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_FileList>;
  
  ListTasks: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_TaskList>;
  
  ListWorkfiles: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_WorkfileList>;
  
  NoteEpoch: grpc.handleUnaryCall<_damson_v1_EpochRequest__Output, _damson_v1_Done>;
  
  ReadDisk: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_DiskUse>;
  
  ReadFile: grpc.handleServerStreamingCall<_damson_v1_ScratchFile__Output, _damson_v1_Chunk>;
  
  ReadStored: grpc.handleServerStreamingCall<_damson_v1_StoredRef__Output, _damson_v1_Chunk>;
  
  RemoveFiles: grpc.handleUnaryCall<_damson_v1_RemoveFilesRequest__Output, _damson_v1_Removal>;
  
  Run: grpc.handleBidiStreamingCall<_damson_v1_RunRequest__Output, _damson_v1_RunReply>;
  
  SendStored: grpc.handleUnaryCall<_damson_v1_SendRequest__Output, _damson_v1_Done>;
  
  TakeNewFiles: grpc.handleUnaryCall<_damson_v1_LeaseRef__Output, _damson_v1_FileNames>;
  
  WriteFile: grpc.handleUnaryCall<_damson_v1_ScratchFile__Output, _damson_v1_ScratchPath>;
  
}

export interface SegmentDefinition extends grpc.ServiceDefinition {
  Attend: MethodDefinition<_damson_v1_AttendRequest, _damson_v1_Lease, _damson_v1_AttendRequest__Output, _damson_v1_Lease__Output>
  CheckStored: MethodDefinition<_damson_v1_CheckRequest, _damson_v1_CheckReply, _damson_v1_CheckRequest__Output, _damson_v1_CheckReply__Output>
  EndQuery: MethodDefinition<_damson_v1_QueryRef, _damson_v1_Done, _damson_v1_QueryRef__Output, _damson_v1_Done__Output>
  FreeQueries: MethodDefinition<_damson_v1_QueryKeys, _damson_v1_Done, _damson_v1_QueryKeys__Output, _damson_v1_Done__Output>
  ListFiles: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_FileList, _damson_v1_LeaseRef__Output, _damson_v1_FileList__Output>
  ListTasks: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_TaskList, _damson_v1_LeaseRef__Output, _damson_v1_TaskList__Output>
  ListWorkfiles: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_WorkfileList, _damson_v1_LeaseRef__Output, _damson_v1_WorkfileList__Output>
  NoteEpoch: MethodDefinition<_damson_v1_EpochRequest, _damson_v1_Done, _damson_v1_EpochRequest__Output, _damson_v1_Done__Output>
  ReadDisk: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_DiskUse, _damson_v1_LeaseRef__Output, _damson_v1_DiskUse__Output>
  ReadFile: MethodDefinition<_damson_v1_ScratchFile, _damson_v1_Chunk, _damson_v1_ScratchFile__Output, _damson_v1_Chunk__Output>
  ReadStored: MethodDefinition<_damson_v1_StoredRef, _damson_v1_Chunk, _damson_v1_StoredRef__Output, _damson_v1_Chunk__Output>
  RemoveFiles: MethodDefinition<_damson_v1_RemoveFilesRequest, _damson_v1_Removal, _damson_v1_RemoveFilesRequest__Output, _damson_v1_Removal__Output>
  Run: MethodDefinition<_damson_v1_RunRequest, _damson_v1_RunReply, _damson_v1_RunRequest__Output, _damson_v1_RunReply__Output>
  SendStored: MethodDefinition<_damson_v1_SendRequest, _damson_v1_Done, _damson_v1_SendRequest__Output, _damson_v1_Done__Output>
  TakeNewFiles: MethodDefinition<_damson_v1_LeaseRef, _damson_v1_FileNames, _damson_v1_LeaseRef__Output, _damson_v1_FileNames__Output>
  WriteFile: MethodDefinition<_damson_v1_ScratchFile, _damson_v1_ScratchPath, _damson_v1_ScratchFile__Output, _damson_v1_ScratchPath__Output>
}
