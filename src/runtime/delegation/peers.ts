/** Clients for the agents that tasks delegate to. Their credentials come from the registry, each time anew. */

import type { Client } from "../../client/client.ts";
import type { ConnectOptions } from "../../client/options.ts";
import { unlessAborted } from "../../client/timing.ts";
import { DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { headersFor } from "../../telemetry/trace-context.ts";
import type { Environment } from "../environment.ts";
import type { Line } from "./line.ts";
import type { Host } from "./local.ts";
import type { Registry } from "./settings.ts";

/** After this long a card and a registry entry are read again. */
const CLIENT_AGE = 10 * 60_000;
const MOST_CLIENTS = 100;

interface Shared {
  client: Promise<Client>;
  /** Ends the search for its card. */
  connecting: AbortController;
  users: number;
  madeAt: number;
}

export function isAddress(target: string): boolean {
  return /^https?:\/\//i.test(target);
}

export class Peers {
  readonly #host: Host;
  readonly #registry: Registry | undefined;
  readonly #options: ConnectOptions;
  /** The oldest first. */
  readonly #shared = new Map<string, Shared>();

  constructor({ limits }: Environment, host: Host, registry: Registry | undefined) {
    this.#host = host;
    this.#registry = registry;
    // The hop has retries of its own, which outlast the process and hold nothing meanwhile.
    const retry = { retries: 0, patience: 1000, sends: false };
    this.#options = { retry, maxResponseBytes: limits.delegateResultBytes };
  }

  async use({ task, hop, signal }: Line, work: (client: Client) => Promise<void>): Promise<void> {
    if (hop.local) return work((await import("./local.ts")).localClient(this.#host, task, hop, this.#options));
    const shared = this.#share(hop.target);
    shared.users++;
    try {
      const client = await unlessAborted(shared.client, signal);
      const { withHeaders } = await import("../../client/create-client.ts");
      await work(withHeaders(client, headersFor(task, hop.id), hop.extensions));
    } catch (error) {
      // The agent may have moved, or its credentials changed.
      if (this.#shared.get(hop.target) === shared) this.#shared.delete(hop.target);
      throw error;
    } finally {
      shared.users--;
      if (this.#shared.get(hop.target) !== shared) retire(shared);
    }
  }

  close(): void {
    for (const target of this.#shared.keys()) this.#drop(target);
  }

  #share(target: string): Shared {
    const known = this.#shared.get(target);
    if (known && Date.now() - known.madeAt < CLIENT_AGE) return known;
    this.#drop(target);
    const connecting = new AbortController();
    const shared = { client: this.#connect(target, connecting.signal), connecting, users: 0, madeAt: Date.now() };
    const [oldest = target] = this.#shared.set(target, shared).keys();
    if (this.#shared.size > MOST_CLIENTS) this.#drop(oldest);
    return shared;
  }

  #drop(target: string): void {
    const shared = this.#shared.get(target);
    this.#shared.delete(target);
    if (shared) retire(shared);
  }

  async #connect(target: string, signal: AbortSignal): Promise<Client> {
    const { connect } = await import("../../client/node.ts");
    const { card, ...own } = isAddress(target) ? { card: target } : await this.#entry(target, signal);
    const extensions = [...("extensions" in own ? (own.extensions ?? []) : []), DELEGATION_EXTENSION];
    return connect(card, { ...own, ...this.#options, extensions, signal });
  }

  async #entry(name: string, signal: AbortSignal): Promise<ConnectOptions & { card: string }> {
    const registry = this.#registry ?? {};
    if (typeof registry === "string") {
      const { found } = await (await import("../../client/node/registry.ts")).lookUp(registry, name, {
        ...this.#options,
        signal,
      });
      if (found) return { ...found.options, card: found.card };
    } else {
      const [, entry] = Object.entries(registry).find(([key]) => key.toLowerCase() === name.toLowerCase()) ?? [];
      if (entry !== undefined) return typeof entry === "string" ? { card: entry } : entry;
    }
    const fix = "Give a URL, the id of an agent in this server, or a name in the server's registry.";
    throw new ErrandError("UNKNOWN_AGENT", `There is no agent ${quote(name)} to delegate to. ${fix}`);
  }
}

function retire({ client, connecting, users }: Shared): void {
  if (users > 0) return;
  connecting.abort();
  client.then((one) => one.close()).catch(() => {});
}
