import {
  type AgentCard,
  type AgentDefinition,
  defineAgent,
  ErrandError,
  type ServeOptions,
  type Server,
  serve,
  withEnvironment,
} from "../../index.ts";
import { bindsSkill } from "../../protocol/delegation.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import { createLogger } from "../../telemetry/logger.ts";
import { groupOf, type Policy, standInFor } from "./agents.ts";
import { problemsWithAuth } from "./checks.ts";
import { connectOptionsOf, parseFile } from "./file.ts";
import { authorizer, grantedSkills, unknownGrants } from "./permissions.ts";
import { Rates } from "./rates.ts";
import type { GatewayFile } from "./schema.ts";
import { UNBOUND_WARNING } from "./skill-binding.ts";
import { Source } from "./source.ts";
import { Upstream } from "./upstream.ts";

/**
 * The part of the card size limit that is reserved for the gateway's own interfaces, extensions and security schemes.
 */
const OWN_CARD_BYTES = 16 * 1024;

type CallerSecrets = ServeOptions["tokens"];

/**
 * Serves the agents that a gateway's file names, under its policy. The options are those of `serve`.
 *
 * @example
 * ```ts
 * const server = await serveGateway("gateway.yaml", { port: 8080 });
 * ```
 */
export async function serveGateway(path: string, options: Omit<ServeOptions, "registry"> = {}): Promise<Server> {
  const source = await Source.read(path);
  const file = parseFile(source, process.env);
  const upstreams = new Map<string, Upstream>();
  const all = withPolicy(withEnvironment(options), file, source, upstreams);
  source.refuse([...problemsWithAuth(file, all)]);
  const log = typeof all.log === "object" ? all.log : createLogger(all.log ?? "info");
  const limits = option.limits.parse(all.limits ?? {});

  let starting: Promise<Server>;
  const policy: Policy = { file, rates: new Rates(file, () => starting) };
  let started: Server | undefined;
  for (const [id, rules] of Object.entries(file.agents)) {
    if (rules.url === undefined) continue;
    const upstream = new Upstream(id, rules.url, rules, await connectOptionsOf(source, id, rules), log);
    upstream.onCard = (card: AgentCard) => {
      const agent = checked(standInFor(upstream, card, policy), limits);
      started?.redefine(agent);
      const skills = unknownGrants(file, id, card);
      if (skills.length > 0) log.warn({ agent: id, skills }, "The file grants skills that the upstream's card lacks");
      const hasRulesBySkill = Object.keys(rules.skills ?? {}).length > 0 || grantedSkills(file, id).length > 0;
      // `upstream` still has the previous card, so this warns only once. It does not warn if the file sets
      // `bindsSkill`.
      const becomesUnbound = rules.bindsSkill === undefined && upstream.bindsSkill !== false && !bindsSkill(card);
      if (hasRulesBySkill && becomesUnbound) log.warn({ agent: id }, UNBOUND_WARNING);
    };
    upstreams.set(id, upstream);
  }
  const define = (): AgentDefinition[] =>
    Object.entries(file.agents).map(([id, rules]) => {
      const upstream = upstreams.get(id);
      const members = rules.group?.flatMap((member) => upstreams.get(member) ?? []) ?? [];
      return upstream ? standInFor(upstream, upstream.card, policy) : groupOf(id, rules, members, policy);
    });
  const each = [...upstreams.values()];
  const registry = Object.fromEntries(each.map(({ target, url, options }) => [target, { ...options, card: url }]));
  const stopReading = (): void => each.forEach((upstream) => void upstream.close());

  try {
    await Promise.all(each.map((upstream) => upstream.refresh()));
    const known = new Set(each.map(({ card }) => card));
    starting = serve(define(), { ...all, log, registry });
    started = await starting;
    // A card may have arrived while the server was starting.
    for (const upstream of each)
      if (!known.has(upstream.card)) started.redefine(standInFor(upstream, upstream.card, policy));
  } catch (error) {
    stopReading();
    throw error;
  }
  const server = started;
  return {
    ...server,
    get agents() {
      return server.agents;
    },
    close() {
      stopReading();
      return server.close();
    },
  };
}

/** The server's options, with what the file says of callers and tenants. */
function withPolicy(
  options: ServeOptions,
  file: GatewayFile,
  source: Source,
  upstreams: ReadonlyMap<string, Upstream>,
): ServeOptions {
  const holders = (kind: "token" | "apiKey", others: CallerSecrets): CallerSecrets => {
    const own = Object.entries(file.callers ?? {}).flatMap(([name, { [kind]: secret, tenant, scopes }]) =>
      secret ? [[name, { secret, tenant, scopes }] as const] : [],
    );
    const message = `has a ${kind} in the server's settings too. Keep one of them`;
    const twice = own.filter(([name]) => others && Object.hasOwn(others, name));
    source.refuse(twice.map(([name]) => ({ path: ["callers", name], key: kind, message })));
    return own.length > 0 ? { ...others, ...Object.fromEntries(own) } : others;
  };
  const allowances = Object.entries(file.tenants ?? {}).flatMap(([name, { allowance }]) =>
    allowance ? [[name, allowance]] : [],
  );
  return {
    ...options,
    tokens: holders("token", options.tokens),
    apiKeys: holders("apiKey", options.apiKeys),
    allowances: { ...options.allowances, ...Object.fromEntries(allowances) },
    authorize: authorizer(file, upstreams, options.authorize),
    // Callers watch these tasks, and a model may pause for a while between two chunks.
    delegation: { quietAfter: "1m", ...options.delegation },
    signingKey: options.signingKey ?? true,
  };
}

/** Validates an agent here, so that one that the server would refuse does not stop the others from starting. */
function checked(agent: AgentDefinition, limits: Limits): AgentDefinition {
  const { id, name, description, skills } = defineAgent(agent);
  const card = JSON.stringify({ ...agent, skills: skills?.length ? skills : [{ id, name, description, tags: [id] }] });
  if (Buffer.byteLength(card) + OWN_CARD_BYTES <= limits.cardBytes) return agent;
  throw new ErrandError("LIMIT_EXCEEDED", `The card would be over ${describeLimit(limits, "cardBytes")}.`);
}
