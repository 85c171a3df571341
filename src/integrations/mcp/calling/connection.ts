/** One process or session of a server, shared by the calls of all tasks until it is idle or broken. */
import {
  type CallToolRequest,
  type CallToolResult,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { unlessAborted } from "../../../client/timing.ts";
import type { Attempt } from "../../../index.ts";
import { after } from "../../../net/timeout.ts";
import { ErrandError, TimeoutError } from "../../../protocol/errors.ts";
import { quote } from "../../../protocol/json.ts";
import { describeError } from "../../../telemetry/log.ts";
import { outsideTasks } from "../../outside-tasks.ts";
import { HttpLink, STREAM_ENDED } from "./http-link.ts";
import { type Link, MAX_MESSAGE_BYTES } from "./link.ts";
import type { Settings } from "./options.ts";
import type { Secrets } from "./secrets.ts";
import { StdioLink } from "./stdio-link.ts";

/** The step enforces the timeout, but the SDK needs one too. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** The server no longer knows the session, and so has not run the tool. */
export class SessionLost extends ErrandError {}

export class Connection {
  /** A retired connection accepts no new calls, and closes after its last one. */
  retired = false;
  readonly #settings: Settings;
  readonly #secrets: Secrets;
  readonly #link: Link;
  readonly #opened: Promise<void>;
  /** Removes the shutdown hook of each Errand server that has used this connection. */
  readonly #releases = new Set<() => void>();
  #isOpen = false;
  #sawOversizeMessage = false;
  #calls = 0;
  #idle: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;

  constructor(settings: Settings, secrets: Secrets) {
    this.#settings = settings;
    this.#secrets = secrets;
    this.#link = "url" in settings ? new HttpLink(settings) : new StdioLink(settings);
    this.#opened = outsideTasks(() => this.#open());
    this.#opened.catch(() => this.close());
  }

  /** Throws an `ErrandError`, or the signal's reason. */
  async call(params: CallToolRequest["params"], { signal, onShutdown }: Attempt): Promise<CallToolResult> {
    this.#releases.add(onShutdown(this.close));
    this.#calls++;
    clearTimeout(this.#idle);
    try {
      await unlessAborted(this.#opened, signal);
      return await this.#link.client.callTool(params, { signal, timeout: NO_TIMEOUT_MS });
    } catch (thrown) {
      if (!signal.aborted) throw this.#failure(thrown, params.name);
      // A server that let a call time out may be stuck. An older HTTP server may notice an abort only when the
      // connection closes.
      if (signal.reason instanceof TimeoutError || this.#link instanceof HttpLink) this.retired = true;
      throw signal.reason;
    } finally {
      if (--this.#calls === 0) this.#onIdle();
    }
  }

  /** Calls in progress finish first. At a shutdown, those can only belong to another Errand server. */
  readonly close = async (): Promise<void> => {
    this.retired = true;
    if (this.#calls > 0) return;
    clearTimeout(this.#idle);
    this.#closed ??= this.#link.close().finally(() => {
      for (const release of this.#releases) release();
    });
    await this.#closed;
  };

  async #open(): Promise<void> {
    await this.#link.open();
    this.#isOpen = true;
    // Record an oversized message here, because the call itself sees only a closed connection.
    this.#link.client.onerror = (error) => {
      this.#sawOversizeMessage ||= isOversize(error);
    };
    this.#link.client.onclose = () => void this.close();
  }

  #onIdle(): void {
    const close = (): void => void this.close();
    outsideTasks(() => {
      if (this.retired) close();
      else this.#idle = after(this.#settings.idleTimeout, close).unref();
    });
  }

  /** The task's caller may read the message, so addresses and the server's stderr go in the cause, for the log. */
  #failure(thrown: unknown, tool: string): ErrandError {
    const server = `The MCP server ${quote(this.#settings.name)}`;
    const reason = this.#secrets.redactError(rootOf(thrown).message);
    if (this.#isOpen && isRefusal(thrown))
      return new ErrandError("MCP_TOOL_FAILED", `${server} did not run its tool ${quote(tool)}: ${reason}`);

    this.retired = true;
    const stderrTail = this.#secrets.redactError(this.#link.stderrTail ?? "").trim();
    const cause = new Error(stderrTail ? `${reason}. Its stderr ended with: ${stderrTail}` : reason);
    const status = thrown instanceof SdkHttpError ? thrown.status : undefined;
    // The specification says 404 for an unknown session, but many servers send 400.
    const lost = this.#link.client.transport?.sessionId !== undefined && (status === 404 || status === 400);
    const message = `${server} ${this.#describe(thrown, status)}.`;
    return new (lost ? SessionLost : ErrandError)("MCP_UNAVAILABLE", message, { cause });
  }

  #describe(thrown: unknown, status: number | undefined): string {
    if (this.#sawOversizeMessage)
      return `sent a message of over ${MAX_MESSAGE_BYTES / 2 ** 20} MiB. Have the tool return less, or a link`;
    if (status === 401 || status === 403)
      return `answered HTTP ${status}. The agent's operator should check its headers`;
    if (status !== undefined) return `answered HTTP ${status}`;
    const { code } = rootOf(thrown) as NodeJS.ErrnoException;
    const hint = `${typeof code === "string" ? ` (${code})` : ""}. The log has the cause`;
    if (this.#isOpen) return `went away during the call${hint}`;
    return `${this.#link instanceof HttpLink ? "cannot be reached" : "did not start"}${hint}`;
  }
}

/** Whether the server is reachable, and responded with something other than a result. */
function isRefusal(thrown: unknown): boolean {
  if (thrown instanceof ProtocolError) return thrown.code !== STREAM_ENDED;
  const answers = [SdkErrorCode.InvalidResult, SdkErrorCode.UnsupportedResultType, SdkErrorCode.CapabilityNotSupported];
  return thrown instanceof SdkError && answers.includes(thrown.code);
}

function isOversize(error: Error): boolean {
  const { code, message } = rootOf(error) as NodeJS.ErrnoException;
  return code === "UND_ERR_RES_EXCEEDED_MAX_SIZE" || message.startsWith("ReadBuffer exceeded maximum size");
}

function rootOf(thrown: unknown): Error {
  if (!(thrown instanceof Error)) return new Error(describeError(thrown).message);
  return thrown.cause instanceof Error ? rootOf(thrown.cause) : thrown;
}
