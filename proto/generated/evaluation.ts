import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { Evaluation as _damson_v1_Evaluation, Evaluation__Output as _damson_v1_Evaluation__Output } from './damson/v1/Evaluation.ts';
import type { EvaluationReport as _damson_v1_EvaluationReport, EvaluationReport__Output as _damson_v1_EvaluationReport__Output } from './damson/v1/EvaluationReport.ts';
import type { EvaluatorLogin as _damson_v1_EvaluatorLogin, EvaluatorLogin__Output as _damson_v1_EvaluatorLogin__Output } from './damson/v1/EvaluatorLogin.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      Evaluation: MessageTypeDefinition<_damson_v1_Evaluation, _damson_v1_Evaluation__Output>
      EvaluationReport: MessageTypeDefinition<_damson_v1_EvaluationReport, _damson_v1_EvaluationReport__Output>
      EvaluatorLogin: MessageTypeDefinition<_damson_v1_EvaluatorLogin, _damson_v1_EvaluatorLogin__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
    }
  }
}

