/** Calls to the operator API, and the server status that every screen needs. */
import { useLayoutEffect } from "react";
import { create } from "zustand";
import type { Inbox, ServerView, TaskSummary } from "../../src/operator/views.ts";
import { distinctlyNamed } from "./format.ts";
import { poll, refresh } from "./polling.ts";

/** After this long the server counts as not answering. */
const STATUS_TIMEOUT_MS = 8000;
/** Ends a poll whose connection has died silently. */
const READ_TIMEOUT_MS = 120_000;
const NO_ANSWER = "The server does not answer.";

export interface Access {
  base: string;
  token: string;
  /** The operator's name, for the audit log. */
  name?: string;
}

export class ApiError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Whether the server is unreachable. A proxy returns 502, 503 or 504 for a server that is down. */
export function isUnreachable(error: unknown): boolean {
  return error instanceof ApiError && [0, 502, 503, 504].includes(error.status);
}

interface ServerStatus {
  link: "unknown" | "up" | "gone" | "refused";
  agents: ServerView["agents"];
  operator?: ServerView["operator"];
  /** How many milliseconds the server's clock is ahead. */
  skew: number;
  /** The first page of the inbox. */
  inbox?: Inbox;
  lastResponseAt?: number;
  /** What the server said, if it answered with an error. */
  problem?: string;
}

export const useServerStatus = create<ServerStatus>(() => ({ link: "unknown", agents: [], skew: 0 }));

let access: Access = { base: "", token: "" };

interface Call {
  body?: object;
  signal?: AbortSignal;
  as?: Access;
}

export async function request(path: string, { body, signal, as = access }: Call = {}): Promise<Response> {
  const response = await fetch(as.base + path, {
    method: body ? "POST" : "GET",
    headers: {
      ...(as.token && { authorization: `Bearer ${as.token}` }),
      ...(as.name && { "errand-operator": encodeURIComponent(as.name) }),
      ...(body && { "content-type": "application/json" }),
    },
    body: JSON.stringify(body),
    signal,
  }).catch(throwUnreachable);
  if (response.ok) return response;
  const failure: { error?: { message?: string } } | undefined = await response.json().catch(() => undefined);
  throw new ApiError(response.status, failure?.error?.message ?? `The server answered with HTTP ${response.status}.`);
}

function throwUnreachable(): never {
  throw new ApiError(0, NO_ANSWER);
}

export async function get<Answer>(path: string, stopped: AbortSignal): Promise<Answer> {
  const signal = AbortSignal.any([stopped, AbortSignal.timeout(READ_TIMEOUT_MS)]);
  return (await request(path, { signal })).json().catch(throwUnreachable);
}

export async function post<Answer>(path: string, body: object): Promise<Answer> {
  try {
    return await (await request(path, { body })).json().catch(throwUnreachable);
  } finally {
    refresh();
  }
}

export function taskPath(id: string, part?: string): string {
  return `tasks/${encodeURIComponent(id)}${part ? `/${part}` : ""}`;
}

export async function act(id: string, action: string, body: object = {}): Promise<TaskSummary> {
  return (await post<{ task: TaskSummary }>(taskPath(id, action), body)).task;
}

async function refreshStatus(stopped: AbortSignal): Promise<boolean> {
  const signal = AbortSignal.any([stopped, AbortSignal.timeout(STATUS_TIMEOUT_MS)]);
  try {
    const { agents: served, now, operator } = await get<ServerView>("server", signal);
    const agents = distinctlyNamed(served);
    const skew = Date.parse(now) - Date.now();
    // Set before the inbox is read, so that the buttons do not depend on that.
    if (JSON.stringify(operator) !== JSON.stringify(useServerStatus.getState().operator))
      useServerStatus.setState({ operator });
    const inbox = await get<Inbox>("inbox", signal);
    useServerStatus.setState((known) => ({
      link: "up",
      inbox,
      lastResponseAt: Date.now(),
      agents: JSON.stringify(agents) === JSON.stringify(known.agents) ? known.agents : agents,
      // Ignore a small change, which is only network latency.
      skew: Math.abs(skew - known.skew) > 1000 ? skew : known.skew,
    }));
    return true;
  } catch (error) {
    if (stopped.aborted) return false;
    const isRefused = error instanceof ApiError && error.status === 401;
    const problem = isUnreachable(error) ? undefined : (error as Error).message;
    useServerStatus.setState({ link: isRefused ? "refused" : "gone", problem });
    return false;
  }
}

/** Sets the API that the console calls, and keeps `useServerStatus` up to date. */
export function useOperatorApi(given: Access | undefined): void {
  const { base, token, name } = given ?? {};
  // A layout effect, so that it runs before the screens start to poll.
  useLayoutEffect(() => {
    if (base === undefined || token === undefined) return;
    access = { base, token, name };
    const stop = new AbortController();
    void poll(() => refreshStatus(stop.signal), stop.signal);
    return () => {
      stop.abort();
      access = { base, token: "" };
      useServerStatus.setState(useServerStatus.getInitialState(), true);
    };
  }, [base, token, name]);
}

export function serverNow(): number {
  return Date.now() + useServerStatus.getState().skew;
}

/** Returns a function from an agent's id to its name. An agent that is not served here keeps its id. */
export function useAgentNames(): (id: string) => string {
  const agents = useServerStatus((status) => status.agents);
  return (id) => agents.find((agent) => agent.id === id)?.name ?? id;
}
