import { prepareAgents } from "../../agent/versions.ts";
import { guardProcess } from "../../engine/error-scope.ts";
import { type Checked, checkTasks } from "../../features/deploys/check-tasks.ts";
import { printableLine } from "../../protocol/printable.ts";
import { Runtime } from "../../service/runtime.ts";
import type { Database } from "../../store/database.ts";
import { textOfKey } from "../../store/keys.ts";
import { openTasksByVersion, pausedTasks } from "../../store/open-tasks.ts";
import { withReadOnly } from "../../store/read-only.ts";
import { keyIdsOf } from "../../store/secrets.ts";
import { Store } from "../../store/store.ts";
import { StoreKeys } from "../../store/store-keys.ts";
import { Vault } from "../../store/vault.ts";
import { createLogger } from "../../telemetry/logger.ts";
import { EXIT } from "../exit-codes.ts";
import { loadAgents } from "../load-agents.ts";
import { print } from "../stdout.ts";
import { type StoreFlags, storeSettings } from "../store/settings.ts";

const PAGE_SIZE = 50;
const REPORT_EVERY_MS = 2000;
const IDLE = { start() {}, enqueue() {}, remind() {}, stop() {} };

export interface ReplayFlags extends StoreFlags {
  /** The ids of agents that other servers on the store have. */
  skip?: string[];
}

/** Resolves to the exit code. */
export async function replayTasks(files: string[], flags: ReplayFlags): Promise<number> {
  const { location, blobs, setting, limits } = await storeSettings(flags);
  const agents = prepareAgents(await loadAgents(files));
  const log = createLogger("error");
  guardProcess();
  return withReadOnly(location, log, async (db) => {
    // The code gets its credentials and links as it would in the server.
    const keys = new StoreKeys(location, setting);
    await keys.check(await keyIdsOf(db));
    const [store, vault] = [new Store(db, blobs), new Vault(db, await keys.find())];
    return report(new Runtime({ agents, store, vault, limits, log, scheduler: IDLE }), db, flags.skip ?? []);
  });
}

async function report({ env, features }: Runtime, db: Database, skipped: readonly string[]): Promise<number> {
  const versions = await openTasksByVersion(db);
  const given = versions.filter(({ agent }) => env.agents.has(agent));
  const total = given.reduce((sum, { tasks }) => sum + tasks, 0);
  const seen = new Set<string>();
  const counts = { checked: 0, held: 0, unknown: 0 };
  let reportedAt = performance.now();

  const check = async (page: string[]): Promise<void> => {
    const ids = page.filter((id) => !seen.has(id) && seen.add(id));
    for (const one of await checkTasks(env, features, ids, () => true)) {
      counts.checked++;
      if (one.verdict === "fits") continue;
      counts[one.verdict === "unknown" ? "unknown" : "held"]++;
      print(`${printableLine(lineFor(one))}\n`);
    }
    if (performance.now() - reportedAt < REPORT_EVERY_MS) return;
    reportedAt = performance.now();
    console.error(`Replaying: ${counts.checked} of ${total} tasks`);
  };
  // On a store that is being served, a task may pause or wake meanwhile.
  const checkReady = async (): Promise<void> => {
    const ids = (await env.store.ready([...env.agents.keys()])).map(({ id }) => id);
    while (ids.length > 0) await check(ids.splice(0, PAGE_SIZE));
  };
  await checkReady();
  for (const version of await openTasksByVersion(db))
    if (env.agents.has(version.agent)) for await (const ids of pausedTasks(db, version, PAGE_SIZE)) await check(ids);
  await checkReady();

  const others = versions.filter((one) => !given.includes(one));
  const missing = [...new Set(others.map(({ agent }) => agent))].filter((agent) => !skipped.includes(agent));
  for (const { agent, version, tasks } of others)
    console.error(
      printableLine(`Not replayed, as no file has their agent: ${tasks} of ${agent} ${textOfKey(version)}`),
    );
  const unknown = counts.unknown > 0 ? ` Came to no end: ${counts.unknown}.` : "";
  console.error(`Open tasks replayed: ${counts.checked}. Would be held: ${counts.held}.${unknown}`);
  if (counts.held > 0)
    console.error("Give the new code another version and serve both, or put the change behind task.patched.");
  if (missing.length > 0) {
    const flags = missing.map((agent) => `--skip ${agent}`).join(" ");
    console.error(printableLine(`A renamed agent needs its old id. For those that other servers have, add: ${flags}`));
  }
  return counts.held + counts.unknown + missing.length > 0 ? EXIT.error : EXIT.ok;
}

function lineFor({ task: { id, agent, agentVersion }, verdict }: Checked): string {
  const why =
    typeof verdict === "string" ? "the code awaits something outside its operations, and did not go on" : verdict.why;
  return `${id}  ${[agent, agentVersion].join(" ").trim()}  ${why}`;
}
