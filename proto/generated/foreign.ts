import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { CommandEnvironment as _damson_v1_CommandEnvironment, CommandEnvironment__Output as _damson_v1_CommandEnvironment__Output } from './damson/v1/CommandEnvironment.ts';
import type { Dialect as _damson_v1_Dialect, Dialect__Output as _damson_v1_Dialect__Output } from './damson/v1/Dialect.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { Evaluation as _damson_v1_Evaluation, Evaluation__Output as _damson_v1_Evaluation__Output } from './damson/v1/Evaluation.ts';
import type { EvaluationReport as _damson_v1_EvaluationReport, EvaluationReport__Output as _damson_v1_EvaluationReport__Output } from './damson/v1/EvaluationReport.ts';
import type { EvaluatorLogin as _damson_v1_EvaluatorLogin, EvaluatorLogin__Output as _damson_v1_EvaluatorLogin__Output } from './damson/v1/EvaluatorLogin.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { FileFormat as _damson_v1_FileFormat, FileFormat__Output as _damson_v1_FileFormat__Output } from './damson/v1/FileFormat.ts';
import type { ForeignFilter as _damson_v1_ForeignFilter, ForeignFilter__Output as _damson_v1_ForeignFilter__Output } from './damson/v1/ForeignFilter.ts';
import type { ForeignScan as _damson_v1_ForeignScan, ForeignScan__Output as _damson_v1_ForeignScan__Output } from './damson/v1/ForeignScan.ts';
import type { ForeignTable as _damson_v1_ForeignTable, ForeignTable__Output as _damson_v1_ForeignTable__Output } from './damson/v1/ForeignTable.ts';
import type { ForeignWrite as _damson_v1_ForeignWrite, ForeignWrite__Output as _damson_v1_ForeignWrite__Output } from './damson/v1/ForeignWrite.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';
import type { Shape as _damson_v1_Shape, Shape__Output as _damson_v1_Shape__Output } from './damson/v1/Shape.ts';
import type { Split as _damson_v1_Split, Split__Output as _damson_v1_Split__Output } from './damson/v1/Split.ts';
import type { WrapperNode as _damson_v1_WrapperNode, WrapperNode__Output as _damson_v1_WrapperNode__Output } from './damson/v1/WrapperNode.ts';
import type { WrapperRequest as _damson_v1_WrapperRequest, WrapperRequest__Output as _damson_v1_WrapperRequest__Output } from './damson/v1/WrapperRequest.ts';
import type { WrapperScan as _damson_v1_WrapperScan, WrapperScan__Output as _damson_v1_WrapperScan__Output } from './damson/v1/WrapperScan.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      CommandEnvironment: MessageTypeDefinition<_damson_v1_CommandEnvironment, _damson_v1_CommandEnvironment__Output>
      Dialect: MessageTypeDefinition<_damson_v1_Dialect, _damson_v1_Dialect__Output>
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      Evaluation: MessageTypeDefinition<_damson_v1_Evaluation, _damson_v1_Evaluation__Output>
      EvaluationReport: MessageTypeDefinition<_damson_v1_EvaluationReport, _damson_v1_EvaluationReport__Output>
      EvaluatorLogin: MessageTypeDefinition<_damson_v1_EvaluatorLogin, _damson_v1_EvaluatorLogin__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      FileFormat: MessageTypeDefinition<_damson_v1_FileFormat, _damson_v1_FileFormat__Output>
      ForeignFilter: MessageTypeDefinition<_damson_v1_ForeignFilter, _damson_v1_ForeignFilter__Output>
      ForeignScan: MessageTypeDefinition<_damson_v1_ForeignScan, _damson_v1_ForeignScan__Output>
      ForeignTable: MessageTypeDefinition<_damson_v1_ForeignTable, _damson_v1_ForeignTable__Output>
      ForeignWrite: MessageTypeDefinition<_damson_v1_ForeignWrite, _damson_v1_ForeignWrite__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
      Shape: MessageTypeDefinition<_damson_v1_Shape, _damson_v1_Shape__Output>
      Split: MessageTypeDefinition<_damson_v1_Split, _damson_v1_Split__Output>
      WrapperNode: MessageTypeDefinition<_damson_v1_WrapperNode, _damson_v1_WrapperNode__Output>
      WrapperRequest: MessageTypeDefinition<_damson_v1_WrapperRequest, _damson_v1_WrapperRequest__Output>
      WrapperScan: MessageTypeDefinition<_damson_v1_WrapperScan, _damson_v1_WrapperScan__Output>
    }
  }
}

