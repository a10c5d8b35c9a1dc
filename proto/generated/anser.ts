import type * as grpc from '@grpc/grpc-js';
import type { MessageTypeDefinition } from '@grpc/proto-loader';

import type { AnserClient as _damson_v1_AnserClient, AnserDefinition as _damson_v1_AnserDefinition } from './damson/v1/Anser.ts';
import type { AnserReply as _damson_v1_AnserReply, AnserReply__Output as _damson_v1_AnserReply__Output } from './damson/v1/AnserReply.ts';
import type { Done as _damson_v1_Done, Done__Output as _damson_v1_Done__Output } from './damson/v1/Done.ts';
import type { Failure as _damson_v1_Failure, Failure__Output as _damson_v1_Failure__Output } from './damson/v1/Failure.ts';
import type { FilterPart as _damson_v1_FilterPart, FilterPart__Output as _damson_v1_FilterPart__Output } from './damson/v1/FilterPart.ts';
import type { Nothing as _damson_v1_Nothing, Nothing__Output as _damson_v1_Nothing__Output } from './damson/v1/Nothing.ts';
import type { Registration as _damson_v1_Registration, Registration__Output as _damson_v1_Registration__Output } from './damson/v1/Registration.ts';
import type { Subscription as _damson_v1_Subscription, Subscription__Output as _damson_v1_Subscription__Output } from './damson/v1/Subscription.ts';
import type { WatchRequest as _damson_v1_WatchRequest, WatchRequest__Output as _damson_v1_WatchRequest__Output } from './damson/v1/WatchRequest.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  damson: {
    v1: {
      Anser: SubtypeConstructor<typeof grpc.Client, _damson_v1_AnserClient> & { service: _damson_v1_AnserDefinition }
      AnserReply: MessageTypeDefinition<_damson_v1_AnserReply, _damson_v1_AnserReply__Output>
      Done: MessageTypeDefinition<_damson_v1_Done, _damson_v1_Done__Output>
      Failure: MessageTypeDefinition<_damson_v1_Failure, _damson_v1_Failure__Output>
      FilterPart: MessageTypeDefinition<_damson_v1_FilterPart, _damson_v1_FilterPart__Output>
      Nothing: MessageTypeDefinition<_damson_v1_Nothing, _damson_v1_Nothing__Output>
      Registration: MessageTypeDefinition<_damson_v1_Registration, _damson_v1_Registration__Output>
      Subscription: MessageTypeDefinition<_damson_v1_Subscription, _damson_v1_Subscription__Output>
      WatchRequest: MessageTypeDefinition<_damson_v1_WatchRequest, _damson_v1_WatchRequest__Output>
    }
  }
}

