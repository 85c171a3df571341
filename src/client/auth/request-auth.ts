import type { Purpose } from "./purpose.ts";

/** The credentials of one request. */
export interface RequestAuth {
  headers: Record<string, string>;
  query?: Record<string, string>;
}

/** Runs `attempt` with credentials. If the agent refuses them and better ones are available, runs it again. */
export type Credentials = <Value>(
  attempt: (requestAuth: RequestAuth) => AsyncGenerator<Value>,
  signal: AbortSignal,
  purpose?: Purpose,
) => AsyncGenerator<Value>;
