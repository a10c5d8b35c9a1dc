import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { Answer as _damson_v1_Answer, Answer__Output as _damson_v1_Answer__Output } from './damson/v1/Answer.ts';
import type { AttendRequest as _damson_v1_AttendRequest, AttendRequest__Output as _damson_v1_AttendRequest__Output } from './damson/v1/AttendRequest.ts';
import type { Chunk as _damson_v1_Chunk, Chunk__Output as _damson_v1_Chunk__Output } from './damson/v1/Chunk.ts';
import type { Delivery as _damson_v1_Delivery, Delivery__Output as _damson_v1_Delivery__Output } from './damson/v1/Delivery.ts';
import type { EpochRequest as _damson_v1_EpochRequest, EpochRequest__Output as _damson_v1_EpochRequest__Output } from './damson/v1/EpochRequest.ts';
import type { FilePart as _damson_v1_FilePart, FilePart__Output as _damson_v1_FilePart__Output } from './damson/v1/FilePart.ts';
import type { InterconnectClient as _damson_v1_InterconnectClient, InterconnectDefinition as _damson_v1_InterconnectDefinition } from './damson/v1/Interconnect.ts';
import type { JsonReply as _damson_v1_JsonReply, JsonReply__Output as _damson_v1_JsonReply__Output } from './damson/v1/JsonReply.ts';
import type { Lease as _damson_v1_Lease, Lease__Output as _damson_v1_Lease__Output } from './damson/v1/Lease.ts';
import type { LeaseRef as _damson_v1_LeaseRef, LeaseRef__Output as _damson_v1_LeaseRef__Output } from './damson/v1/LeaseRef.ts';
import type { Peer as _damson_v1_Peer, Peer__Output as _damson_v1_Peer__Output } from './damson/v1/Peer.ts';
import type { QueryKeys as _damson_v1_QueryKeys, QueryKeys__Output as _damson_v1_QueryKeys__Output } from './damson/v1/QueryKeys.ts';
import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from './damson/v1/QueryRef.ts';
import type { Question as _damson_v1_Question, Question__Output as _damson_v1_Question__Output } from './damson/v1/Question.ts';
import type { RemoveFilesRequest as _damson_v1_RemoveFilesRequest, RemoveFilesRequest__Output as _damson_v1_RemoveFilesRequest__Output } from './damson/v1/RemoveFilesRequest.ts';
import type { RunReply as _damson_v1_RunReply, RunReply__Output as _damson_v1_RunReply__Output } from './damson/v1/RunReply.ts';
import type { RunRequest as _damson_v1_RunRequest, RunRequest__Output as _damson_v1_RunRequest__Output } from './damson/v1/RunRequest.ts';
import type { ScratchFile as _damson_v1_ScratchFile, ScratchFile__Output as _damson_v1_ScratchFile__Output } from './damson/v1/ScratchFile.ts';
import type { SegmentClient as _damson_v1_SegmentClient, SegmentDefinition as _damson_v1_SegmentDefinition } from './damson/v1/Segment.ts';
import type { SendRequest as _damson_v1_SendRequest, SendRequest__Output as _damson_v1_SendRequest__Output } from './damson/v1/SendRequest.ts';
import type { StoredRef as _damson_v1_StoredRef, StoredRef__Output as _damson_v1_StoredRef__Output } from './damson/v1/StoredRef.ts';
import type { WholeFrame as _damson_v1_WholeFrame, WholeFrame__Output as _damson_v1_WholeFrame__Output } from './damson/v1/WholeFrame.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Answer: MessageTypeDefinition<_damson_v1_Answer, _damson_v1_Answer__Output>
      AttendRequest: MessageTypeDefinition<_damson_v1_AttendRequest, _damson_v1_AttendRequest__Output>
      Chunk: MessageTypeDefinition<_damson_v1_Chunk, _damson_v1_Chunk__Output>
      Delivery: MessageTypeDefinition<_damson_v1_Delivery, _damson_v1_Delivery__Output>
      EpochRequest: MessageTypeDefinition<_damson_v1_EpochRequest, _damson_v1_EpochRequest__Output>
      FilePart: MessageTypeDefinition<_damson_v1_FilePart, _damson_v1_FilePart__Output>
      Interconnect: SubtypeConstructor<typeof grpc.Client, _damson_v1_InterconnectClient> & { service: _damson_v1_InterconnectDefinition }
      JsonReply: MessageTypeDefinition<_damson_v1_JsonReply, _damson_v1_JsonReply__Output>
      Lease: MessageTypeDefinition<_damson_v1_Lease, _damson_v1_Lease__Output>
      LeaseRef: MessageTypeDefinition<_damson_v1_LeaseRef, _damson_v1_LeaseRef__Output>
      Peer: MessageTypeDefinition<_damson_v1_Peer, _damson_v1_Peer__Output>
      QueryKeys: MessageTypeDefinition<_damson_v1_QueryKeys, _damson_v1_QueryKeys__Output>
      QueryRef: MessageTypeDefinition<_damson_v1_QueryRef, _damson_v1_QueryRef__Output>
      Question: MessageTypeDefinition<_damson_v1_Question, _damson_v1_Question__Output>
      RemoveFilesRequest: MessageTypeDefinition<_damson_v1_RemoveFilesRequest, _damson_v1_RemoveFilesRequest__Output>
      RunReply: MessageTypeDefinition<_damson_v1_RunReply, _damson_v1_RunReply__Output>
      RunRequest: MessageTypeDefinition<_damson_v1_RunRequest, _damson_v1_RunRequest__Output>
      ScratchFile: MessageTypeDefinition<_damson_v1_ScratchFile, _damson_v1_ScratchFile__Output>
      Segment: SubtypeConstructor<typeof grpc.Client, _damson_v1_SegmentClient> & { service: _damson_v1_SegmentDefinition }
      SendRequest: MessageTypeDefinition<_damson_v1_SendRequest, _damson_v1_SendRequest__Output>
      StoredRef: MessageTypeDefinition<_damson_v1_StoredRef, _damson_v1_StoredRef__Output>
      WholeFrame: MessageTypeDefinition<_damson_v1_WholeFrame, _damson_v1_WholeFrame__Output>
    }
  }
}

