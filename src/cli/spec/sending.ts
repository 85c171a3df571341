/** Sends a document's calls with the user's credentials, and keeps the credentials from other hosts. */
import { credentialsFor } from "../../client/auth/credentials.ts";
import type { RequestAuth } from "../../client/auth/request-auth.ts";
import { credentialHeaders, extensionsHeader } from "../../client/channel.ts";
import { checkedAddress, discover } from "../../client/discovery/discovery.ts";
import type { Discovery } from "../../client/discovery/types.ts";
import { sendCall } from "../../client/manual.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import type { ConnectOptions } from "../../client/options.ts";
import type { Reply } from "../../client/response-validator.ts";
import { hasCredentials, parseSettings } from "../../client/settings.ts";
import { AbortScope } from "../../client/timing.ts";
import { sameHost } from "../../net/origins.ts";
import type { A2AOperation } from "../../openapi/model.ts";
import type { Call } from "../../protocol/calls/call.ts";
import { invalidOptions, TimeoutError } from "../../protocol/errors.ts";

const CALL_TIMEOUT_MS = 60_000;

export class ExampleSender {
  readonly #options: ConnectOptions;
  readonly #operations: A2AOperation[];
  readonly #discoveries = new Map<unknown, Discovery>();

  constructor(options: ConnectOptions, operations: A2AOperation[]) {
    this.#options = options;
    this.#operations = operations;
    checkHosts(options, operations);
  }

  async *send(call: Call, operation: A2AOperation): AsyncGenerator<Reply, string[]> {
    const discovery = await this.#discover(operation);
    const { settings } = discovery;
    const chosen = { url: call.endpoint, protocolBinding: call.binding, protocolVersion: call.version };
    // The endpoint comes from the document, so the card's origin is not checked against it.
    const address = checkedAddress({ ...discovery, fetched: undefined }, chosen);
    const credentials = credentialsFor({ ...discovery, fetched: undefined }, chosen, address);
    if (call.binding === "GRPC" && settings.proxy) {
      throw invalidOptions("gRPC cannot be used through an HTTP proxy.");
    }
    const abortScope = new AbortScope(settings.signal);
    let faults: string[] = [];
    async function* attempt(requestAuth?: RequestAuth): AsyncGenerator<Reply> {
      const timeoutError = (after: string): Error =>
        new TimeoutError(`It did not end within ${after} (--call-timeout).`);
      abortScope.expireIn(settings.callTimeout ?? CALL_TIMEOUT_MS, timeoutError);
      const asked = extensionsHeader(settings, call.version);
      const headers = { ...asked, ...(await credentialHeaders(settings)), ...requestAuth?.headers };
      faults = yield* sendCall(discovery, call, { headers, query: requestAuth?.query, signal: abortScope.signal });
    }
    try {
      yield* credentials?.(attempt, abortScope.signal) ?? attempt();
      return faults;
    } finally {
      abortScope.abort();
    }
  }

  /** An agent may echo a credential in its error. */
  redact(text: string): string {
    return [...this.#discoveries.values()].reduce((rest, { tap }) => tap.redact(rest), text);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#discoveries.values()].map(({ network }) => network.close()));
  }

  /** Only an API key and OAuth need a card, which says where the key goes and who issues tokens. */
  async #discover({ settings: { agentCardUrl, endpoint }, agentCard }: A2AOperation): Promise<Discovery> {
    const { apiKey, oauth } = this.#options;
    const hasSnapshot = ({ settings, agentCard }: A2AOperation): boolean =>
      agentCard !== undefined &&
      (agentCardUrl ? settings.agentCardUrl === agentCardUrl : settings.endpoint === endpoint);
    const card =
      apiKey || oauth ? (agentCard ?? this.#operations.find(hasSnapshot)?.agentCard ?? agentCardUrl) : undefined;
    const discovery =
      this.#discoveries.get(card) ?? (await discover(nodePlatform, card ?? { skills: [] }, this.#options));
    this.#discoveries.set(card, discovery);
    return discovery;
  }
}

/** Throws if the credentials would go to more than one host, as a document may have agents on several. */
function checkHosts(options: ConnectOptions, operations: A2AOperation[]): void {
  const settings = parseSettings(options);
  if (!hasCredentials(settings)) return;
  const cardsGetThem = settings.authenticateCard || settings.tls?.cert !== undefined;
  const urls = operations
    .flatMap(({ call, settings: { agentCardUrl } }) => (call ? [call.endpoint, cardsGetThem ? agentCardUrl : ""] : []))
    .flatMap((url = "") => (URL.canParse(url) ? new URL(url) : []));
  const isSame = (a: URL, b: URL): boolean => a.protocol === b.protocol && sameHost(a, b);
  if (urls.every((url) => isSame(url, urls[0] ?? url))) return;
  const allowed = (settings.allowOrigins ?? []).map((origin) => new URL(origin));
  const others = new Set(urls.filter((url) => !allowed.some((one) => isSame(one, url))).map(({ origin }) => origin));
  if (others.size === 0) return;
  throw invalidOptions(
    "The operations are on more than one host, so your credentials were not sent. Choose one agent's with --only, " +
      `or trust each with --allow-origin: ${[...others].slice(0, 10).join(", ")}.`,
  );
}
