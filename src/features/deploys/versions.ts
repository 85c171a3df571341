import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { versionsOf } from "../../agent/versions.ts";
import type { AgentVersion } from "../../engine/scheduler.ts";
import { versionKey } from "../../store/keys.ts";

export function servedVersions(agents: Iterable<PreparedAgent>): AgentVersion[] {
  return [...agents].flatMap((agent) =>
    versionsOf(agent).map((one) => ({ agent: agent.id, version: versionKey(one) })),
  );
}
