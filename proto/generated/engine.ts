import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { Answer as _damson_v1_Answer, Answer__Output as _damson_v1_Answer__Output } from './damson/v1/Answer.ts';
import type { AskReply as _damson_v1_AskReply, AskReply__Output as _damson_v1_AskReply__Output } from './damson/v1/AskReply.ts';
import type { AskRequest as _damson_v1_AskRequest, AskRequest__Output as _damson_v1_AskRequest__Output } from './damson/v1/AskRequest.ts';
import type { AttendRequest as _damson_v1_AttendRequest, AttendRequest__Output as _damson_v1_AttendRequest__Output } from './damson/v1/AttendRequest.ts';
import type { BadRow as _damson_v1_BadRow, BadRow__Output as _damson_v1_BadRow__Output } from './damson/v1/BadRow.ts';
import type { CheckReply as _damson_v1_CheckReply, CheckReply__Output as _damson_v1_CheckReply__Output } from './damson/v1/CheckReply.ts';
import type { CheckRequest as _damson_v1_CheckRequest, CheckRequest__Output as _damson_v1_CheckRequest__Output } from './damson/v1/CheckRequest.ts';
import type { Chunk as _damson_v1_Chunk, Chunk__Output as _damson_v1_Chunk__Output } from './damson/v1/Chunk.ts';
import type { Column as _damson_v1_Column, Column__Output as _damson_v1_Column__Output } from './damson/v1/Column.ts';
import type { CommandEnvironment as _damson_v1_CommandEnvironment, CommandEnvironment__Output as _damson_v1_CommandEnvironment__Output } from './damson/v1/CommandEnvironment.ts';
import type { CountedLimit as _damson_v1_CountedLimit, CountedLimit__Output as _damson_v1_CountedLimit__Output } from './damson/v1/CountedLimit.ts';
import type { DeleteSet as _damson_v1_DeleteSet, DeleteSet__Output as _damson_v1_DeleteSet__Output } from './damson/v1/DeleteSet.ts';
import type { Delivery as _damson_v1_Delivery, Delivery__Output as _damson_v1_Delivery__Output } from './damson/v1/Delivery.ts';
import type { Dialect as _damson_v1_Dialect, Dialect__Output as _damson_v1_Dialect__Output } from './damson/v1/Dialect.ts';
import type { DiskUse as _damson_v1_DiskUse, DiskUse__Output as _damson_v1_DiskUse__Output } from './damson/v1/DiskUse.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { EpochRequest as _damson_v1_EpochRequest, EpochRequest__Output as _damson_v1_EpochRequest__Output } from './damson/v1/EpochRequest.ts';
import type { Evaluation as _damson_v1_Evaluation, Evaluation__Output as _damson_v1_Evaluation__Output } from './damson/v1/Evaluation.ts';
import type { EvaluationReport as _damson_v1_EvaluationReport, EvaluationReport__Output as _damson_v1_EvaluationReport__Output } from './damson/v1/EvaluationReport.ts';
import type { EvaluatorLogin as _damson_v1_EvaluatorLogin, EvaluatorLogin__Output as _damson_v1_EvaluatorLogin__Output } from './damson/v1/EvaluatorLogin.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { FileFormat as _damson_v1_FileFormat, FileFormat__Output as _damson_v1_FileFormat__Output } from './damson/v1/FileFormat.ts';
import type { FileList as _damson_v1_FileList, FileList__Output as _damson_v1_FileList__Output } from './damson/v1/FileList.ts';
import type { FileNames as _damson_v1_FileNames, FileNames__Output as _damson_v1_FileNames__Output } from './damson/v1/FileNames.ts';
import type { FilePart as _damson_v1_FilePart, FilePart__Output as _damson_v1_FilePart__Output } from './damson/v1/FilePart.ts';
import type { FilterChannel as _damson_v1_FilterChannel, FilterChannel__Output as _damson_v1_FilterChannel__Output } from './damson/v1/FilterChannel.ts';
import type { ForeignFilter as _damson_v1_ForeignFilter, ForeignFilter__Output as _damson_v1_ForeignFilter__Output } from './damson/v1/ForeignFilter.ts';
import type { ForeignScan as _damson_v1_ForeignScan, ForeignScan__Output as _damson_v1_ForeignScan__Output } from './damson/v1/ForeignScan.ts';
import type { ForeignTable as _damson_v1_ForeignTable, ForeignTable__Output as _damson_v1_ForeignTable__Output } from './damson/v1/ForeignTable.ts';
import type { ForeignWrite as _damson_v1_ForeignWrite, ForeignWrite__Output as _damson_v1_ForeignWrite__Output } from './damson/v1/ForeignWrite.ts';
import type { Inputs as _damson_v1_Inputs, Inputs__Output as _damson_v1_Inputs__Output } from './damson/v1/Inputs.ts';
import type { InterconnectClient as _damson_v1_InterconnectClient, InterconnectDefinition as _damson_v1_InterconnectDefinition } from './damson/v1/Interconnect.ts';
import type { Lease as _damson_v1_Lease, Lease__Output as _damson_v1_Lease__Output } from './damson/v1/Lease.ts';
import type { LeaseRef as _damson_v1_LeaseRef, LeaseRef__Output as _damson_v1_LeaseRef__Output } from './damson/v1/LeaseRef.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';
import type { Peer as _damson_v1_Peer, Peer__Output as _damson_v1_Peer__Output } from './damson/v1/Peer.ts';
import type { QueryKeys as _damson_v1_QueryKeys, QueryKeys__Output as _damson_v1_QueryKeys__Output } from './damson/v1/QueryKeys.ts';
import type { QueryRef as _damson_v1_QueryRef, QueryRef__Output as _damson_v1_QueryRef__Output } from './damson/v1/QueryRef.ts';
import type { Question as _damson_v1_Question, Question__Output as _damson_v1_Question__Output } from './damson/v1/Question.ts';
import type { Receipt as _damson_v1_Receipt, Receipt__Output as _damson_v1_Receipt__Output } from './damson/v1/Receipt.ts';
import type { Removal as _damson_v1_Removal, Removal__Output as _damson_v1_Removal__Output } from './damson/v1/Removal.ts';
import type { RemoveFilesRequest as _damson_v1_RemoveFilesRequest, RemoveFilesRequest__Output as _damson_v1_RemoveFilesRequest__Output } from './damson/v1/RemoveFilesRequest.ts';
import type { Report as _damson_v1_Report, Report__Output as _damson_v1_Report__Output } from './damson/v1/Report.ts';
import type { Row as _damson_v1_Row, Row__Output as _damson_v1_Row__Output } from './damson/v1/Row.ts';
import type { RunReply as _damson_v1_RunReply, RunReply__Output as _damson_v1_RunReply__Output } from './damson/v1/RunReply.ts';
import type { RunRequest as _damson_v1_RunRequest, RunRequest__Output as _damson_v1_RunRequest__Output } from './damson/v1/RunRequest.ts';
import type { ScratchFile as _damson_v1_ScratchFile, ScratchFile__Output as _damson_v1_ScratchFile__Output } from './damson/v1/ScratchFile.ts';
import type { ScratchPath as _damson_v1_ScratchPath, ScratchPath__Output as _damson_v1_ScratchPath__Output } from './damson/v1/ScratchPath.ts';
import type { SegmentClient as _damson_v1_SegmentClient, SegmentDefinition as _damson_v1_SegmentDefinition } from './damson/v1/Segment.ts';
import type { SendRequest as _damson_v1_SendRequest, SendRequest__Output as _damson_v1_SendRequest__Output } from './damson/v1/SendRequest.ts';
import type { Shape as _damson_v1_Shape, Shape__Output as _damson_v1_Shape__Output } from './damson/v1/Shape.ts';
import type { Share as _damson_v1_Share, Share__Output as _damson_v1_Share__Output } from './damson/v1/Share.ts';
import type { Sink as _damson_v1_Sink, Sink__Output as _damson_v1_Sink__Output } from './damson/v1/Sink.ts';
import type { Source as _damson_v1_Source, Source__Output as _damson_v1_Source__Output } from './damson/v1/Source.ts';
import type { Split as _damson_v1_Split, Split__Output as _damson_v1_Split__Output } from './damson/v1/Split.ts';
import type { StoredRef as _damson_v1_StoredRef, StoredRef__Output as _damson_v1_StoredRef__Output } from './damson/v1/StoredRef.ts';
import type { StripeRead as _damson_v1_StripeRead, StripeRead__Output as _damson_v1_StripeRead__Output } from './damson/v1/StripeRead.ts';
import type { Task as _damson_v1_Task, Task__Output as _damson_v1_Task__Output } from './damson/v1/Task.ts';
import type { TaskList as _damson_v1_TaskList, TaskList__Output as _damson_v1_TaskList__Output } from './damson/v1/TaskList.ts';
import type { TaskResult as _damson_v1_TaskResult, TaskResult__Output as _damson_v1_TaskResult__Output } from './damson/v1/TaskResult.ts';
import type { TextChunk as _damson_v1_TextChunk, TextChunk__Output as _damson_v1_TextChunk__Output } from './damson/v1/TextChunk.ts';
import type { WholeFrame as _damson_v1_WholeFrame, WholeFrame__Output as _damson_v1_WholeFrame__Output } from './damson/v1/WholeFrame.ts';
import type { WorkfileList as _damson_v1_WorkfileList, WorkfileList__Output as _damson_v1_WorkfileList__Output } from './damson/v1/WorkfileList.ts';
import type { WrapperNode as _damson_v1_WrapperNode, WrapperNode__Output as _damson_v1_WrapperNode__Output } from './damson/v1/WrapperNode.ts';
import type { WrapperRequest as _damson_v1_WrapperRequest, WrapperRequest__Output as _damson_v1_WrapperRequest__Output } from './damson/v1/WrapperRequest.ts';
import type { WrapperScan as _damson_v1_WrapperScan, WrapperScan__Output as _damson_v1_WrapperScan__Output } from './damson/v1/WrapperScan.ts';
import type { WrittenFile as _damson_v1_WrittenFile, WrittenFile__Output as _damson_v1_WrittenFile__Output } from './damson/v1/WrittenFile.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Answer: MessageTypeDefinition<_damson_v1_Answer, _damson_v1_Answer__Output>
      AskReply: MessageTypeDefinition<_damson_v1_AskReply, _damson_v1_AskReply__Output>
      AskRequest: MessageTypeDefinition<_damson_v1_AskRequest, _damson_v1_AskRequest__Output>
      AttendRequest: MessageTypeDefinition<_damson_v1_AttendRequest, _damson_v1_AttendRequest__Output>
      BadRow: MessageTypeDefinition<_damson_v1_BadRow, _damson_v1_BadRow__Output>
      CheckReply: MessageTypeDefinition<_damson_v1_CheckReply, _damson_v1_CheckReply__Output>
      CheckRequest: MessageTypeDefinition<_damson_v1_CheckRequest, _damson_v1_CheckRequest__Output>
      Chunk: MessageTypeDefinition<_damson_v1_Chunk, _damson_v1_Chunk__Output>
      Column: MessageTypeDefinition<_damson_v1_Column, _damson_v1_Column__Output>
      CommandEnvironment: MessageTypeDefinition<_damson_v1_CommandEnvironment, _damson_v1_CommandEnvironment__Output>
      CountedLimit: MessageTypeDefinition<_damson_v1_CountedLimit, _damson_v1_CountedLimit__Output>
      DeleteSet: MessageTypeDefinition<_damson_v1_DeleteSet, _damson_v1_DeleteSet__Output>
      Delivery: MessageTypeDefinition<_damson_v1_Delivery, _damson_v1_Delivery__Output>
      Dialect: MessageTypeDefinition<_damson_v1_Dialect, _damson_v1_Dialect__Output>
      DiskUse: MessageTypeDefinition<_damson_v1_DiskUse, _damson_v1_DiskUse__Output>
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      EpochRequest: MessageTypeDefinition<_damson_v1_EpochRequest, _damson_v1_EpochRequest__Output>
      Evaluation: MessageTypeDefinition<_damson_v1_Evaluation, _damson_v1_Evaluation__Output>
      EvaluationReport: MessageTypeDefinition<_damson_v1_EvaluationReport, _damson_v1_EvaluationReport__Output>
      EvaluatorLogin: MessageTypeDefinition<_damson_v1_EvaluatorLogin, _damson_v1_EvaluatorLogin__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      FileFormat: MessageTypeDefinition<_damson_v1_FileFormat, _damson_v1_FileFormat__Output>
      FileList: MessageTypeDefinition<_damson_v1_FileList, _damson_v1_FileList__Output>
      FileNames: MessageTypeDefinition<_damson_v1_FileNames, _damson_v1_FileNames__Output>
      FilePart: MessageTypeDefinition<_damson_v1_FilePart, _damson_v1_FilePart__Output>
      FilterChannel: MessageTypeDefinition<_damson_v1_FilterChannel, _damson_v1_FilterChannel__Output>
      ForeignFilter: MessageTypeDefinition<_damson_v1_ForeignFilter, _damson_v1_ForeignFilter__Output>
      ForeignScan: MessageTypeDefinition<_damson_v1_ForeignScan, _damson_v1_ForeignScan__Output>
      ForeignTable: MessageTypeDefinition<_damson_v1_ForeignTable, _damson_v1_ForeignTable__Output>
      ForeignWrite: MessageTypeDefinition<_damson_v1_ForeignWrite, _damson_v1_ForeignWrite__Output>
      Inputs: MessageTypeDefinition<_damson_v1_Inputs, _damson_v1_Inputs__Output>
      Interconnect: SubtypeConstructor<typeof grpc.Client, _damson_v1_InterconnectClient> & { service: _damson_v1_InterconnectDefinition }
      Lease: MessageTypeDefinition<_damson_v1_Lease, _damson_v1_Lease__Output>
      LeaseRef: MessageTypeDefinition<_damson_v1_LeaseRef, _damson_v1_LeaseRef__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
      Peer: MessageTypeDefinition<_damson_v1_Peer, _damson_v1_Peer__Output>
      QueryKeys: MessageTypeDefinition<_damson_v1_QueryKeys, _damson_v1_QueryKeys__Output>
      QueryRef: MessageTypeDefinition<_damson_v1_QueryRef, _damson_v1_QueryRef__Output>
      Question: MessageTypeDefinition<_damson_v1_Question, _damson_v1_Question__Output>
      Receipt: MessageTypeDefinition<_damson_v1_Receipt, _damson_v1_Receipt__Output>
      Removal: MessageTypeDefinition<_damson_v1_Removal, _damson_v1_Removal__Output>
      RemoveFilesRequest: MessageTypeDefinition<_damson_v1_RemoveFilesRequest, _damson_v1_RemoveFilesRequest__Output>
      Report: MessageTypeDefinition<_damson_v1_Report, _damson_v1_Report__Output>
      Row: MessageTypeDefinition<_damson_v1_Row, _damson_v1_Row__Output>
      RunReply: MessageTypeDefinition<_damson_v1_RunReply, _damson_v1_RunReply__Output>
      RunRequest: MessageTypeDefinition<_damson_v1_RunRequest, _damson_v1_RunRequest__Output>
      ScratchFile: MessageTypeDefinition<_damson_v1_ScratchFile, _damson_v1_ScratchFile__Output>
      ScratchPath: MessageTypeDefinition<_damson_v1_ScratchPath, _damson_v1_ScratchPath__Output>
      Segment: SubtypeConstructor<typeof grpc.Client, _damson_v1_SegmentClient> & { service: _damson_v1_SegmentDefinition }
      SendRequest: MessageTypeDefinition<_damson_v1_SendRequest, _damson_v1_SendRequest__Output>
      Shape: MessageTypeDefinition<_damson_v1_Shape, _damson_v1_Shape__Output>
      Share: MessageTypeDefinition<_damson_v1_Share, _damson_v1_Share__Output>
      Sink: MessageTypeDefinition<_damson_v1_Sink, _damson_v1_Sink__Output>
      Source: MessageTypeDefinition<_damson_v1_Source, _damson_v1_Source__Output>
      Split: MessageTypeDefinition<_damson_v1_Split, _damson_v1_Split__Output>
      StoredRef: MessageTypeDefinition<_damson_v1_StoredRef, _damson_v1_StoredRef__Output>
      StripeRead: MessageTypeDefinition<_damson_v1_StripeRead, _damson_v1_StripeRead__Output>
      Task: MessageTypeDefinition<_damson_v1_Task, _damson_v1_Task__Output>
      TaskList: MessageTypeDefinition<_damson_v1_TaskList, _damson_v1_TaskList__Output>
      TaskResult: MessageTypeDefinition<_damson_v1_TaskResult, _damson_v1_TaskResult__Output>
      TextChunk: MessageTypeDefinition<_damson_v1_TextChunk, _damson_v1_TextChunk__Output>
      WholeFrame: MessageTypeDefinition<_damson_v1_WholeFrame, _damson_v1_WholeFrame__Output>
      WorkfileList: MessageTypeDefinition<_damson_v1_WorkfileList, _damson_v1_WorkfileList__Output>
      WrapperNode: MessageTypeDefinition<_damson_v1_WrapperNode, _damson_v1_WrapperNode__Output>
      WrapperRequest: MessageTypeDefinition<_damson_v1_WrapperRequest, _damson_v1_WrapperRequest__Output>
      WrapperScan: MessageTypeDefinition<_damson_v1_WrapperScan, _damson_v1_WrapperScan__Output>
      WrittenFile: MessageTypeDefinition<_damson_v1_WrittenFile, _damson_v1_WrittenFile__Output>
    }
  }
}

