/** The MCP host, as seen from one of its calls. What differs between the revisions of MCP is here. */
import { randomUUID } from "node:crypto";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type ElicitRequestURLParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type McpServer,
  SdkError,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { ErrandError } from "../../../protocol/errors.ts";

/** Up to 2025 a server asks while the call is open. From 2026-07-28 it ends the call, and the host repeats that. */
export type Era = "legacy" | "modern";

export type Elicitation = ElicitRequestFormParams | Omit<ElicitRequestURLParams, "elicitationId">;

const bookmarkSchema = z.object({ taskId: z.string(), question: z.string(), round: z.int(), shown: z.int() });
/** Where a call stood when it asked. It needs no signature, as the host may name any task in its arguments too. */
export type Bookmark = z.output<typeof bookmarkSchema>;

export interface Reply {
  to: Bookmark;
  action: "accept" | "decline" | "cancel";
  content?: Record<string, unknown>;
}

const KEY = "answer";
const LONGEST_FORM = 10 * 60_000;
const HEARTBEAT = 10_000;

export class Host {
  readonly #server: McpServer["server"];
  readonly #era: Era;
  readonly #request: ServerContext["mcpReq"];
  #reports = 0;
  #said = "";

  constructor({ server }: McpServer, era: Era, { mcpReq }: ServerContext) {
    this.#server = server;
    this.#era = era;
    this.#request = mcpReq;
  }

  /** Aborts when the host cancels the call, or goes away. */
  get signal(): AbortSignal {
    return this.#request.signal;
  }

  get canceled(): boolean {
    return this.signal.aborted && !(this.signal.reason instanceof SdkError);
  }

  /** A date, so it can be compared as text. */
  get revision(): string {
    return this.#server.getNegotiatedProtocolVersion() ?? "2025-03-26";
  }

  /** What the person said, where this call repeats one that ended with a question. */
  get reply(): Reply | undefined {
    const state = this.#request.requestState<string>();
    if (state === undefined) return undefined;
    const given = inputResponse(this.#request.inputResponses, KEY);
    return { to: readBookmark(state), ...(given.kind === "elicit" ? given : { action: "cancel" }) };
  }

  can(mode: "form" | "url"): boolean {
    const envelope: Record<string, unknown> = { ...this.#request.envelope };
    const declared =
      this.#era === "modern" ? envelope[CLIENT_CAPABILITIES_META_KEY] : this.#server.getClientCapabilities();
    const { elicitation } = (declared ?? {}) as ClientCapabilities;
    // Before there were modes, all were forms.
    return elicitation !== undefined && (elicitation[mode] !== undefined || (mode === "form" && !elicitation.url));
  }

  /** Resolves to the reply, or to what must be returned to get one. */
  async elicit(elicitation: Elicitation, to: Bookmark): Promise<Reply | InputRequiredResult> {
    if (this.#era === "modern") {
      const request =
        elicitation.mode === "url" ? inputRequired.elicitUrl(elicitation) : inputRequired.elicit(elicitation);
      return inputRequired({ inputRequests: { [KEY]: request }, requestState: JSON.stringify(to) });
    }
    // The SDK could do this half too, but its error for a form that fails would not name the task.
    const params = elicitation.mode === "url" ? { ...elicitation, elicitationId: randomUUID() } : elicitation;
    const options = { signal: this.signal, timeout: LONGEST_FORM };
    const sent = this.#request.send({ method: "elicitation/create", params }, options);
    const { action, content } = await sent.catch(() => ({ action: "cancel" as const, content: undefined }));
    return { to, action, content };
  }

  report(message: string): void {
    if (message === this.#said) return;
    this.#said = message;
    this.#notify();
  }

  /** Repeats the last report during `work`, for the hosts that wait longer when they hear of progress. */
  async keepAlive<Value>(work: Promise<Value>): Promise<Value> {
    const timer = setInterval(() => this.#notify(), HEARTBEAT);
    return work.finally(() => clearInterval(timer));
  }

  #notify(): void {
    const progressToken = this.#request._meta?.progressToken;
    if (progressToken === undefined || this.signal.aborted) return;
    const params = { progressToken, progress: ++this.#reports, message: this.#said || "waiting" };
    // A host that has gone is noticed by the signal.
    this.#request.notify({ method: "notifications/progress", params }).catch(() => {});
  }
}

function readBookmark(state: string): Bookmark {
  try {
    return bookmarkSchema.parse(JSON.parse(state));
  } catch {
    throw new ErrandError(
      "INVALID_OPTIONS",
      "The requestState is not one that this server gave. Send it back unchanged.",
    );
  }
}
