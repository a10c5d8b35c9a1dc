import { ApiException } from "@kubernetes/client-node";

/** Gives nothing if the API server answers with this status. */
export async function unless<T>(status: 404 | 409, request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiException && error.code === status) return undefined;
    throw error;
  }
}

/** The API server's own sentence, without the client's dump of the response. */
export function messageOf(error: unknown): string {
  if (error instanceof ApiException && typeof error.body === "string" && error.body.startsWith("{")) {
    return (JSON.parse(error.body) as { message: string }).message;
  }
  return error instanceof Error ? error.message : String(error);
}
