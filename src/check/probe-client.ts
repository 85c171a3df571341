/** Sends single requests to one interface, and keeps the raw responses, which a client would normalize. */
import { credentialsFor, sessionFor } from "../client/auth/credentials.ts";
import type { Credentials } from "../client/auth/request-auth.ts";
import { Channel } from "../client/channel.ts";
import { openTransport } from "../client/discovery/discovery.ts";
import type { Discovery } from "../client/discovery/types.ts";
import type { Settings } from "../client/settings.ts";
import { Tap } from "../client/tap.ts";
import type { Transport } from "../client/transports/transport.ts";
import type { WireEvent } from "../client/wire-event.ts";
import type { AgentInterface } from "../protocol/card-types.ts";
import { A2AError } from "../protocol/errors.ts";
import type { Method, RequestOf, ResponseOf } from "../protocol/methods.ts";
import { blocksProbe } from "./probe-results.ts";

export const PROBE_TIMEOUT_MS = 10_000;
const MAX_BODY_LENGTH = 64 * 1024;

/** The latest response. On gRPC the status is always 200, and the body is JSON. */
export interface Wire {
  status: number;
  headers: Record<string, string>;
  body: string;
  /** The latest result, before it was validated and normalized. */
  result?: unknown;
}

export type Outcome<Value> = { wire: Wire } & (
  | { value: Value; error?: undefined }
  | { value?: undefined; error: A2AError }
);

/** Overrides for one request. */
interface RequestOverrides {
  /** Headers in place of the user's credentials. */
  credentials?: Record<string, string>;
  /** The version to ask for. */
  version?: string;
  timeout?: number;
  /** Replaces the signal of the whole check. */
  signal?: AbortSignal;
}

/** Sends one request at a time. */
export class ProbeClient {
  readonly interface: AgentInterface;
  readonly address: URL;
  readonly settings: Settings;
  readonly tap: Tap;
  readonly #discovery: Discovery;
  readonly #credentials: Credentials | undefined;
  #grpc: Transport | undefined;
  #wire: Wire = { status: 0, headers: {}, body: "" };

  /** `address` comes from `checkedAddress`, with these same settings. */
  constructor(discovery: Discovery, chosen: AgentInterface, address: URL) {
    this.#discovery = discovery;
    this.interface = chosen;
    this.address = address;
    this.settings = discovery.settings;
    this.#credentials = credentialsFor(discovery, chosen, address);
    this.tap = new Tap({ ...this.settings, onWire: (event) => this.#onWire(event) });
  }

  get wire(): Wire {
    return this.#wire;
  }

  /** Gets the OAuth token before the probes run, so that they do not blame the agent for the provider's failure. */
  async signIn(): Promise<void> {
    const { signal = new AbortController().signal } = this.settings;
    await sessionFor(this.#discovery, this.interface, this.address)?.getToken(signal);
  }

  /** Yields each response or event, and throws as a client would. */
  async *open<M extends Method>(
    method: M,
    request: RequestOf<M>,
    {
      credentials,
      version = this.interface.protocolVersion,
      timeout,
      signal = this.settings.signal,
    }: RequestOverrides = {},
  ): AsyncGenerator<ResponseOf<M>> {
    const callTimeout = this.settings.callTimeout ?? timeout ?? PROBE_TIMEOUT_MS;
    const own = credentials && { auth: undefined, headers: credentials };
    // A probe that reads a stream has a deadline of its own, which must come first.
    const settings = { ...this.settings, ...own, callTimeout, idleTimeout: 2 * callTimeout };
    const chosen = { ...this.interface, protocolVersion: version };
    const transport = await this.#transport(chosen);
    const wire: Wire = { status: 0, headers: {}, body: "" };
    this.#wire = wire;
    const keeping: Transport = {
      async *exchange(...call) {
        for await (const frame of transport.exchange(...call)) {
          wire.result = frame.json;
          yield frame;
        }
      },
    };
    const channel = new Channel(chosen, keeping, settings, this.tap, own ? undefined : this.#credentials);
    for await (const { value } of channel.open(method, request, signal ?? new AbortController().signal)) yield value;
  }

  /** The first response, or the agent's error. Throws only if the agent is unreachable or unavailable. */
  async attempt<M extends Method>(
    method: M,
    request: RequestOf<M>,
    overrides?: RequestOverrides,
  ): Promise<Outcome<ResponseOf<M>>> {
    try {
      return { value: await this.call(method, request, overrides), wire: this.#wire };
    } catch (error) {
      if (!(error instanceof A2AError) || error.code === "UNAVAILABLE") throw error;
      return { error, wire: this.#wire };
    }
  }

  /** Like `attempt`, but also throws for an error that blocks the probe, such as missing credentials. */
  async ask<M extends Method>(
    method: M,
    request: RequestOf<M>,
    overrides?: RequestOverrides,
  ): Promise<Outcome<ResponseOf<M>>> {
    const outcome = await this.attempt(method, request, overrides);
    if (outcome.error && blocksProbe(outcome.error)) throw outcome.error;
    return outcome;
  }

  /** The first response. Every error is thrown. */
  async call<M extends Method>(method: M, request: RequestOf<M>, overrides?: RequestOverrides): Promise<ResponseOf<M>> {
    for await (const value of this.open(method, request, overrides)) return value;
    throw new Error("A channel yields at least once.");
  }

  close(): void {
    this.#grpc?.close?.();
  }

  /** HTTP transports differ by version and are cheap to create, so only the gRPC one is reused. */
  async #transport(chosen: AgentInterface): Promise<Transport> {
    const transport = this.#grpc ?? (await openTransport({ ...this.#discovery, tap: this.tap }, chosen, this.address));
    if (chosen.protocolBinding === "GRPC") this.#grpc = transport;
    return transport;
  }

  #onWire(event: WireEvent): void {
    this.settings.onWire?.(event);
    const wire = this.#wire;
    if (event.kind === "response") Object.assign(wire, { status: event.status, headers: event.headers, body: "" });
    if (event.kind === "data" && wire.body.length < MAX_BODY_LENGTH) wire.body += event.text;
  }
}
