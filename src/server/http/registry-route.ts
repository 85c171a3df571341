import { CARD_PATH } from "../../protocol/methods.ts";
import type { Access } from "../../runtime/access.ts";
import { type Directory, mountPath } from "../directory.ts";
import type { Site } from "../site.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply } from "./exchange.ts";

export const REGISTRY_PATH = "/registry";

/** The agents to which the caller may send, each with the skills that it may use. */
export async function registryResponse(
  { service, directory, site, access }: HttpContext & { directory: Directory; site: Site; access: Access },
  exchange: Exchange,
): Promise<Reply> {
  const caller = await service.admit(exchange);
  const entries: [string, object][] = [];
  for (const agent of directory.agents) {
    const skills: string[] = [];
    for (const [id, { extended }] of agent.skills) {
      if (!extended && (await access.maySend({ agent, caller, extensions: [] }, id))) skills.push(id);
    }
    const { name, description } = agent.definition;
    const card = site.url(exchange.address.host) + mountPath(agent) + CARD_PATH;
    if (skills.length > 0) entries.push([agent.id, { card, name, description, skills }]);
  }
  return jsonResponse({ agents: Object.fromEntries(entries) }, 200, { "cache-control": "no-store" });
}
