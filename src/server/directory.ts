import type { PreparedAgent } from "../agent/prepared-agent.ts";
import { withOlder } from "../agent/versions.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import { ErrandError, invalidOptions, invalidParams } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { describeLimit } from "../protocol/limits.ts";
import { hasAuth } from "./auth/schemes.ts";
import type { CardSigner } from "./card-signer.ts";
import { deriveCard } from "./cards.ts";
import type { Settings } from "./options-schema.ts";
import type { Site } from "./site.ts";

/** How a request came in. */
export interface Address {
  /** The agent whose `/agents/<id>` it was sent to. None at the root, and on gRPC. */
  mounted?: PreparedAgent;
  host?: string;
  overGrpc?: boolean;
}

export function mountPath({ id }: PreparedAgent): string {
  return `/agents/${encodeURIComponent(id)}`;
}

/** The agents of one server: which one a request is for, and each one's card. */
export class Directory {
  readonly agents: readonly PreparedAgent[];
  readonly first: PreparedAgent;
  /** A signer whose key is in the store is set once the store is open, before any request. */
  signer: CardSigner | undefined;
  /** When a card last changed. */
  changedAt = new Date();
  readonly #settings: Settings;
  readonly #site: Site;

  constructor(agents: readonly PreparedAgent[], settings: Settings, site: Site, signer?: CardSigner) {
    this.signer = signer;
    const [first] = agents;
    if (!first) throw invalidOptions("There is no agent to serve. Pass one from defineAgent.");
    this.agents = agents;
    this.first = first;
    this.#settings = settings;
    this.#site = site;
    for (const agent of agents) {
      this.#checkSize(agent);
      this.#checkPrivacy(agent);
    }
  }

  find(id: string): PreparedAgent | undefined {
    return this.agents.find((agent) => agent.id === id);
  }

  /** Updates the agent in place, because the runtime holds the same object. */
  redefine(agent: PreparedAgent): void {
    const served = this.find(agent.id);
    if (!served) throw invalidOptions(`There is no agent ${quote(agent.id)} to redefine. Keep its id.`);
    this.#checkSize(agent);
    this.#checkPrivacy(agent);
    Object.assign(served, withOlder(agent, served.older));
    this.changedAt = new Date();
  }

  /** A request's `tenant` is an agent's id. */
  resolve({ mounted }: Address, tenant: string | undefined): PreparedAgent {
    if (tenant === undefined) return mounted ?? this.first;
    const agent = this.find(tenant);
    if (agent && agent === (mounted ?? agent)) return agent;
    const description = `is ${quote(tenant)}, which is no agent at this address; send the tenant that its card gives, or none`;
    throw invalidParams({ field: "tenant", description });
  }

  /** Passing `closed`, the skills that the reader may not use, gives the extended card. */
  async card(agent: PreparedAgent, address: Address, closed?: readonly string[]): Promise<AgentCard> {
    const card = this.#derive(agent, address, closed);
    return this.signer?.sign(card) ?? card;
  }

  requestOrigin({ host, overGrpc }: Address): string | undefined {
    return this.#site.requestOrigin(host, overGrpc);
  }

  #derive(agent: PreparedAgent, { mounted, host, overGrpc }: Address, closed?: readonly string[]): AgentCard {
    const issuer = this.#site.url(host, overGrpc);
    const grpcUrl = this.#site.grpcAddress(host);
    const context = {
      url: issuer + (mounted || agent !== this.first ? mountPath(agent) : ""),
      grpc: grpcUrl === undefined ? undefined : { url: grpcUrl, tenant: this.agents.length > 1 ? agent.id : undefined },
      versions: this.#settings.a2aVersions,
      auth: this.#settings,
      issuer,
      limits: this.#settings.limits,
    };
    return deriveCard(agent, context, closed);
  }

  /** With no auth and no `allowAnonymous`, a server answers only its own machine. */
  #checkPrivacy({ id, definition }: PreparedAgent): void {
    const settings = this.#settings;
    if (!definition.privateCard || !settings.allowAnonymous || hasAuth(settings)) return;
    throw invalidOptions(
      `The card of the agent ${quote(id)} is private, and this server has no auth, so anyone could read it. ` +
        "Set A2A_TOKEN or other auth, or publish it with privateCard: false on the agent.",
    );
  }

  #checkSize(agent: PreparedAgent): void {
    const { limits } = this.#settings;
    const name = quote(agent.definition.name);
    if (Buffer.byteLength(JSON.stringify(this.#derive(agent, {}, []))) > limits.cardBytes) {
      throw new ErrandError(
        "LIMIT_EXCEEDED",
        `The card of ${name} is over ${describeLimit(limits, "cardBytes")}. Shorten it.`,
      );
    }
  }
}
