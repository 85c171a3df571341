/** The MCP host, as seen from one tool call. All differences between MCP revisions are handled here. */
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
import { invalidOptions } from "../../../protocol/errors.ts";

/**
 * How a server asks for input. Up to 2025 it asks while the call is open. From 2026-07-28 it ends the call, and the
 * host repeats the call with the reply.
 */
export type Era = "legacy" | "modern";

export type Elicitation = ElicitRequestFormParams | Omit<ElicitRequestURLParams, "elicitationId">;

const callStateSchema = z.object({ taskId: z.string(), question: z.string(), round: z.int(), shown: z.int() });
/**
 * The state of a call when it asked for input. It needs no signature, because the host can name any task in its
 * arguments anyway.
 */
export type CallState = z.output<typeof callStateSchema>;

export interface Reply {
  to: CallState;
  action: "accept" | "decline" | "cancel";
  content?: Record<string, unknown>;
}

const KEY = "answer";
const FORM_TIMEOUT_MS = 10 * 60_000;
const HEARTBEAT_MS = 10_000;

export class Host {
  readonly #server: McpServer["server"];
  readonly #era: Era;
  readonly #request: ServerContext["mcpReq"];
  #reports = 0;
  #lastProgress = "";

  constructor({ server }: McpServer, era: Era, { mcpReq }: ServerContext) {
    this.#server = server;
    this.#era = era;
    this.#request = mcpReq;
  }

  /** Aborts when the host cancels the call, or disconnects. */
  get signal(): AbortSignal {
    return this.#request.signal;
  }

  get canceled(): boolean {
    return this.signal.aborted && !(this.signal.reason instanceof SdkError);
  }

  /** The negotiated MCP revision. It is a date, so it can be compared as text. */
  get revision(): string {
    return this.#server.getNegotiatedProtocolVersion() ?? "2025-03-26";
  }

  /** The person's reply, if this call repeats one that ended with a question. */
  get reply(): Reply | undefined {
    const state = this.#request.requestState<string>();
    if (state === undefined) return undefined;
    const given = inputResponse(this.#request.inputResponses, KEY);
    return { to: readCallState(state), ...(given.kind === "elicit" ? given : { action: "cancel" }) };
  }

  can(mode: "form" | "url"): boolean {
    const envelope: Record<string, unknown> = { ...this.#request.envelope };
    const declared =
      this.#era === "modern" ? envelope[CLIENT_CAPABILITIES_META_KEY] : this.#server.getClientCapabilities();
    const { elicitation } = (declared ?? {}) as ClientCapabilities;
    // A host that declares no modes supports forms, as modes were added later.
    return elicitation !== undefined && (elicitation[mode] !== undefined || (mode === "form" && !elicitation.url));
  }

  /** Asks the person. Resolves to the reply, or to the result that the tool must return to get one. */
  async elicit(elicitation: Elicitation, to: CallState): Promise<Reply | InputRequiredResult> {
    if (this.#era === "modern") {
      const request =
        elicitation.mode === "url" ? inputRequired.elicitUrl(elicitation) : inputRequired.elicit(elicitation);
      return inputRequired({ inputRequests: { [KEY]: request }, requestState: JSON.stringify(to) });
    }
    // The SDK could handle the legacy case too, but its error for a failed form would not name the task.
    const params = elicitation.mode === "url" ? { ...elicitation, elicitationId: randomUUID() } : elicitation;
    const options = { signal: this.signal, timeout: FORM_TIMEOUT_MS };
    const sent = this.#request.send({ method: "elicitation/create", params }, options);
    const { action, content } = await sent.catch(() => ({ action: "cancel" as const, content: undefined }));
    return { to, action, content };
  }

  report(message: string): void {
    if (message === this.#lastProgress) return;
    this.#lastProgress = message;
    this.#notify();
  }

  /** Repeats the last progress report during `work`, because some hosts extend their timeout on progress. */
  async keepAlive<Value>(work: Promise<Value>): Promise<Value> {
    const timer = setInterval(() => this.#notify(), HEARTBEAT_MS);
    return work.finally(() => clearInterval(timer));
  }

  #notify(): void {
    const progressToken = this.#request._meta?.progressToken;
    if (progressToken === undefined || this.signal.aborted) return;
    const params = { progressToken, progress: ++this.#reports, message: this.#lastProgress || "waiting" };
    // Ignore the error: if the host has disconnected, the signal aborts.
    this.#request.notify({ method: "notifications/progress", params }).catch(() => {});
  }
}

function readCallState(state: string): CallState {
  try {
    return callStateSchema.parse(JSON.parse(state));
  } catch {
    throw invalidOptions("The requestState is not one that this server gave. Send it back unchanged.");
  }
}
