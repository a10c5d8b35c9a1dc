import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { createServer, TLSSocket, type Server } from "node:tls";
import { SQLSTATE } from "../../../proto/errors.ts";
import { fatal } from "../../../postgres/wire/reports.ts";
import type { Rule } from "./rules.ts";

export type TlsFiles = Readonly<{ certFile: string; keyFile: string; clientCaFile?: string }>;

/** Made for each connection, so that a renewed certificate needs no restart. It never listens. */
export async function tlsServer({ certFile, keyFile, clientCaFile }: TlsFiles): Promise<Server> {
  const ca = clientCaFile === undefined ? undefined : await readAuthorities(clientCaFile);
  try {
    const [cert, key] = [await readFile(certFile), await readFile(keyFile)];
    // The rule that applies decides whether the client's certificate matters.
    return createServer({ cert, key, ca, requestCert: ca !== undefined, rejectUnauthorized: false });
  } catch (cause) {
    const { message } = cause as Error;
    throw new Error(`cannot use the TLS certificate "${certFile}" with the key "${keyFile}": ${message}`, { cause });
  }
}

/** Node would pass over a file with no certificate in it. */
async function readAuthorities(file: string): Promise<Buffer> {
  try {
    const pem = await readFile(file);
    new X509Certificate(pem.toString());
    return pem;
  } catch (cause) {
    throw new Error(`cannot read a PEM certificate from "${file}": ${(cause as Error).message}`, { cause });
  }
}

export function shakeHands(server: Server, socket: Socket): Promise<TLSSocket> {
  return new Promise((resolve, reject) => {
    server.once("secureConnection", resolve);
    server.once("tlsClientError", ({ message }) => reject(fatal(SQLSTATE.connectionFailure, message)));
    server.emit("connection", socket);
  });
}

/** Throws why the client's certificate does not do for the rule. */
export function checkCertificate(socket: Socket, { certificate, options }: Rule, user: string): void {
  const peer = socket instanceof TLSSocket ? socket.getPeerX509Certificate() : undefined;
  if (!(socket instanceof TLSSocket) || !peer) throw new Error("the client sent no certificate");
  if (!socket.authorized) throw new Error(`the client's certificate is not trusted: ${socket.authorizationError}`);
  if (certificate === "verify-ca") return;
  const name =
    options.clientname === "DN" ? peer.subject.split("\n").reverse().join(",") : peer.toLegacyObject().subject.CN;
  if (name !== user) throw new Error(`the client's certificate is for "${name}"`);
}
