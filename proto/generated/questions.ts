import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { Answer as _damson_v1_Answer, Answer__Output as _damson_v1_Answer__Output } from './damson/v1/Answer.ts';
import type { BadRow as _damson_v1_BadRow, BadRow__Output as _damson_v1_BadRow__Output } from './damson/v1/BadRow.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';
import type { Question as _damson_v1_Question, Question__Output as _damson_v1_Question__Output } from './damson/v1/Question.ts';
import type { TextChunk as _damson_v1_TextChunk, TextChunk__Output as _damson_v1_TextChunk__Output } from './damson/v1/TextChunk.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Answer: MessageTypeDefinition<_damson_v1_Answer, _damson_v1_Answer__Output>
      BadRow: MessageTypeDefinition<_damson_v1_BadRow, _damson_v1_BadRow__Output>
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
      Question: MessageTypeDefinition<_damson_v1_Question, _damson_v1_Question__Output>
      TextChunk: MessageTypeDefinition<_damson_v1_TextChunk, _damson_v1_TextChunk__Output>
    }
  }
}

