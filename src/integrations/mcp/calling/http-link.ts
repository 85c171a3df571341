/** An MCP server on streamable HTTP. Its URL comes from the agent's author, so the outbound guard does not apply. */
import {
  Client,
  type FetchLike,
  isJSONRPCRequest,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import { type Dispatcher, fetch, type RequestInit } from "undici";
import { dispatcherFor } from "../../../net/proxy.ts";
import { within } from "../../../net/timeout.ts";
import { ERRAND } from "../identity.ts";
import { type Link, MAX_MESSAGE_BYTES } from "./link.ts";
import type { HttpSettings } from "./options.ts";

/**
 * The code of the synthetic error for a response that can no longer arrive. It is outside JSON-RPC's reserved range.
 */
export const STREAM_ENDED = -1_000_000;
const TERMINATE_TIMEOUT_MS = 2000;

/**
 * Fails a request as soon as its stream ends, where the SDK would wait for the timeout. The client ignores this error
 * if it already has a response.
 */
class Transport extends StreamableHTTPClientTransport {
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: STREAM_ENDED, message: "The connection was closed" };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

export class HttpLink implements Link {
  readonly client = new Client(ERRAND, { versionNegotiation: { mode: "auto" } });
  /** A separate dispatcher, so that no socket outlives the link, and only the step's timeout limits a slow tool. */
  readonly #dispatcher: Dispatcher;
  readonly #transport: Transport;

  constructor({ url, headers }: HttpSettings) {
    this.#dispatcher = dispatcherFor(new URL(url), {
      maxResponseSize: MAX_MESSAGE_BYTES,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const send = (to: string | URL, init?: object): Promise<unknown> =>
      fetch(to, { ...(init as RequestInit), dispatcher: this.#dispatcher });
    this.#transport = new Transport(new URL(url), { requestInit: { headers }, fetch: send as FetchLike });
  }

  open(): Promise<void> {
    return this.client.connect(this.#transport);
  }

  async close(): Promise<void> {
    const terminated = this.#transport.terminateSession().catch(() => {});
    await within(TERMINATE_TIMEOUT_MS, terminated);
    await this.#transport.close();
    await this.#dispatcher.destroy();
  }
}
