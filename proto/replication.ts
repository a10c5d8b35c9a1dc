import { fileURLToPath } from "node:url";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType } from "./generated/replication.ts";

const definition = loadSync(fileURLToPath(new URL("replication.proto", import.meta.url)), { defaults: true });

export const { Replication } = (loadPackageDefinition(definition) as unknown as ProtoGrpcType).damson.v1;
