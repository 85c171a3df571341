import type { Caller } from "../../protocol/caller.ts";
import { CARD_PATH } from "../../protocol/methods.ts";
import type { Access } from "../../service/access.ts";
import { type Directory, mountPath } from "../directory.ts";
import type { Site } from "../site.ts";
import { withCaller } from "./discovery-auth.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply } from "./exchange.ts";

export const REGISTRY_PATH = "/registry";

type RegistryContext = HttpContext & { directory: Directory; site: Site; access: Access };

/** The agents to which the caller may send, each with the skills that it may use. */
export function registryResponse(context: RegistryContext, exchange: Exchange): Promise<Reply> {
  return withCaller(context, exchange, async (caller) =>
    jsonResponse({ agents: await agentsFor(context, exchange, caller) }, 200, { "cache-control": "no-store" }),
  );
}

async function agentsFor(
  { directory, site, access }: RegistryContext,
  { address }: Exchange,
  caller: Caller,
): Promise<object> {
  const entries: [string, object][] = [];
  for (const agent of directory.agents) {
    const call = { agent, caller, extensions: [] };
    const { name, description, privateCard } = agent.definition;
    const mayRead = (): Promise<boolean> =>
      access.toAgent(call, "card", "GetExtendedAgentCard").then(
        () => true,
        () => false,
      );
    if (privateCard && !(await mayRead())) continue;
    const skills: string[] = [];
    for (const [id, { extended }] of agent.skills) {
      if (!extended && (await access.maySend(call, id))) skills.push(id);
    }
    const card = site.url(address.host) + mountPath(agent) + CARD_PATH;
    const authenticateCard = privateCard || undefined;
    if (skills.length > 0) entries.push([agent.id, { card, name, description, skills, authenticateCard }]);
  }
  return Object.fromEntries(entries);
}
