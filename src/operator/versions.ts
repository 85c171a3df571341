import type { AgentVersion } from "../engine/scheduler.ts";
import { servedVersions } from "../features/deploys/versions.ts";
import type { ServiceEnvironment } from "../service/environment.ts";
import { textOfKey } from "../store/keys.ts";
import { openTasksByVersion } from "../store/open-tasks.ts";
import type { VersionView } from "./views.ts";

/** Each version that is served, here or `elsewhere`, or that still has open tasks. */
export async function readVersions(
  { store, agents }: ServiceEnvironment,
  elsewhere: AgentVersion[],
): Promise<VersionView[]> {
  const views = new Map<string, VersionView>();
  const viewOf = ({ agent, version }: AgentVersion): VersionView => {
    const view = views.get(`${agent} ${version}`) ?? {
      agent,
      version: textOfKey(version),
      openTasks: 0,
      served: false,
    };
    views.set(`${agent} ${version}`, view);
    return view;
  };
  for (const version of [...servedVersions(agents.values()), ...elsewhere]) viewOf(version).served = true;
  for (const version of await openTasksByVersion(store.db)) viewOf(version).openTasks = version.tasks;
  return [...views.values()].sort((a, b) => a.agent.localeCompare(b.agent));
}
