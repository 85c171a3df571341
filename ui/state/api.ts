/** Calls to the local process. */
import { EventSourceParserStream } from "eventsource-parser/stream";
import { create } from "zustand";
import { ErrandError } from "../../src/protocol/errors.ts";
import { parseExact, stringifyExact } from "../../src/protocol/exact-json.ts";
import type { ExchangeEvent, Failure, SendRequest, SignInPrompt } from "../../src/workbench/api.ts";

const TOKEN_KEY = "errand.token";
const GONE = "The workbench's process does not answer. Start it again, and open the link that it prints.";

/** A sign-in that waits for the person. */
export const useSignIn = create<{ prompt?: SignInPrompt; cancel?: () => void }>(() => ({}));

/**
 * Moves the token from the URL to sessionStorage, so that it is in no bookmark and no screenshot. The fragment is set
 * back to `before`, so that a console link that was refused without a token then opens its page.
 */
export async function takeToken(before = ""): Promise<void> {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("token") && !link.has("launch")) return;
  history.replaceState(null, "", location.pathname + (before.startsWith("#/") ? before : ""));
  const code = link.get("launch");
  const traded = code && (await fetch(`/launch/${encodeURIComponent(code)}`, { method: "POST" }));
  const token: string | null | undefined = traded ? (await traded.json()).token : link.get("token");
  if (token) sessionStorage.setItem(TOKEN_KEY, token);
}

export function ownToken(): string {
  return sessionStorage.getItem(TOKEN_KEY) ?? "none";
}

export async function request(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${ownToken()}` },
    body: body && stringifyExact(body),
    signal,
  }).catch(() => {
    signal?.throwIfAborted();
    throw new ErrandError("GONE", GONE);
  });
  if (response.ok) return response;
  const { error }: Failure = await response.json();
  throw new ErrandError(error.code, error.message);
}

export async function api<Answer>(path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  return parseExact(await (await request(path, body, signal)).text()) as Answer;
}

/** Sends a small request that outlives the page. Nothing reports its failure. */
export function postOnLeaving(path: string, body: object): void {
  const headers = { authorization: `Bearer ${ownToken()}` };
  fetch(`/api/${path}`, { method: "POST", headers, body: JSON.stringify(body), keepalive: true }).catch(() => {});
}

/** Like `api`, with progress from 0 to 1, which `fetch` does not report. */
export function postBlob<Answer>(
  path: string,
  body: Blob,
  onProgress: (done: number) => void,
  signal: AbortSignal,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open("POST", `/api/${path}`);
    xhr.setRequestHeader("authorization", `Bearer ${ownToken()}`);
    xhr.responseType = "json";
    xhr.upload.onprogress = ({ loaded }) => onProgress(loaded / body.size);
    xhr.onloadend = () => {
      const { error }: Partial<Failure> = xhr.response ?? {};
      if (xhr.status === 200) resolve(xhr.response);
      else reject(signal.reason ?? new ErrandError(error?.code ?? "GONE", error?.message ?? GONE));
    };
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}

/** Whether this event is the request to the agent, and not one of the sign-in requests before it. */
export function callsAgent(event: ExchangeEvent): boolean {
  return "wire" in event && event.wire.kind === "request" && "a2a-version" in event.wire.headers;
}

/** Yields the events of one request. Aborting disconnects. A failure to reach the process is yielded as an `end`. */
export async function* exchangeEvents(
  path: "send" | "sign-in",
  body: SendRequest,
  signal?: AbortSignal,
): AsyncGenerator<ExchangeEvent> {
  const own = new AbortController();
  const end = (failure: string): ExchangeEvent => ({ end: { at: Date.now(), breaches: [], failure } });
  const dismiss = (): void => {
    if (useSignIn.getState().cancel === cancel) useSignIn.setState({}, true);
  };
  const cancel = (): void => own.abort(new ErrandError("CANCELED", "The sign-in was canceled."));
  try {
    const response = await request(path, body, AbortSignal.any([own.signal, ...(signal ? [signal] : [])]));
    const reader = response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    for (let read = await reader?.read(); read?.value && !signal?.aborted; read = await reader?.read()) {
      for (const line of read.value.data.split("\n")) {
        const event = parseExact(line) as ExchangeEvent;
        if ("prompt" in event) useSignIn.setState({ prompt: event.prompt, cancel });
        else if (callsAgent(event)) dismiss();
        yield event;
        if ("end" in event || signal?.aborted) return;
      }
    }
    if (!signal?.aborted) yield end(GONE);
  } catch (error) {
    const cause: unknown = own.signal.reason ?? error;
    if (!signal?.aborted) yield end(cause instanceof ErrandError ? cause.message : GONE);
  } finally {
    dismiss();
    own.abort();
  }
}
