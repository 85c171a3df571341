/** Clients for the agents that tasks delegate to. Their credentials come from the registry, and are never stored. */

import type { Client } from "../../client/client.ts";
import type { ConnectOptions } from "../../client/options.ts";
import { unlessAborted } from "../../client/timing.ts";
import type { Child } from "../../engine/records/child.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { headersFor } from "../../telemetry/trace-context.ts";
import type { FeatureEnvironment } from "../environment.ts";
import type { Lease } from "./lease.ts";
import type { Registry } from "./settings.ts";

/** After this long a card and a registry entry are read again. */
const MAX_CLIENT_AGE_MS = 10 * 60_000;
const MAX_CLIENTS = 100;

interface Shared {
  client: Promise<Client>;
  /** Aborts the request for its card. */
  connecting: AbortController;
  users: number;
  madeAt: number;
}

export function isAddress(target: string): boolean {
  return /^https?:\/\//i.test(target);
}

/** Makes the client for a child whose agent is in this server. */
export type ConnectLocal = (parent: TaskRecord, child: Child, options: ConnectOptions) => Promise<Client>;

export class Peers {
  readonly #connectLocal: ConnectLocal;
  readonly #registry: Registry | undefined;
  readonly #options: ConnectOptions;
  /** Keyed by target, oldest first. */
  readonly #shared = new Map<string, Shared>();

  constructor({ limits }: FeatureEnvironment, connectLocal: ConnectLocal, registry: Registry | undefined) {
    this.#connectLocal = connectLocal;
    this.#registry = registry;
    // The client does not retry. Sync attempts do, because they survive a restart and hold nothing while they wait.
    const retry = { retries: 0, patience: 1000, sends: false };
    this.#options = { retry, maxResponseBytes: limits.delegateResultBytes };
  }

  async use(lease: Lease, work: (client: Client) => Promise<void>): Promise<void> {
    const { task, child, signal } = lease;
    if (child.local) return work(await this.#connectLocal(task, child, this.#options));
    const shared = this.#share(child.target);
    shared.users++;
    try {
      const client = await unlessAborted(shared.client, signal);
      const { withHeaders } = await import("../../client/create-client.ts");
      lease.client = withHeaders(client, headersFor(task, child.id), child.extensions);
      await work(lease.client);
    } catch (error) {
      // The agent may have moved, or its credentials changed.
      if (this.#shared.get(child.target) === shared) this.#shared.delete(child.target);
      throw error;
    } finally {
      shared.users--;
      if (this.#shared.get(child.target) !== shared) closeIfUnused(shared);
    }
  }

  close(): void {
    for (const target of this.#shared.keys()) this.#drop(target);
  }

  #share(target: string): Shared {
    const known = this.#shared.get(target);
    if (known && Date.now() - known.madeAt < MAX_CLIENT_AGE_MS) return known;
    this.#drop(target);
    const connecting = new AbortController();
    const shared = { client: this.#connect(target, connecting.signal), connecting, users: 0, madeAt: Date.now() };
    const [oldest = target] = this.#shared.set(target, shared).keys();
    if (this.#shared.size > MAX_CLIENTS) this.#drop(oldest);
    return shared;
  }

  #drop(target: string): void {
    const shared = this.#shared.get(target);
    this.#shared.delete(target);
    if (shared) closeIfUnused(shared);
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

function closeIfUnused({ client, connecting, users }: Shared): void {
  if (users > 0) return;
  connecting.abort();
  client.then((one) => one.close()).catch(() => {});
}
