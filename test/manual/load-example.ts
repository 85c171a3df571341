/** Runs the manual's `ts` blocks in this process. */
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { project } from "../eval/project.ts";
import { underTest } from "../support/agent.ts";

/** Imports a block. `names` has what it uses and does not define, such as the reader's own functions. */
export function loadExample(source, names = {}) {
  for (const [name, value] of Object.entries(names)) vi.stubGlobal(name, value);
  onTestFinished(() => void vi.unstubAllGlobals());
  return import(join(project({ "example.ts": source }).dir, "example.ts"));
}

/** The agent of a block, which is a whole module or the body of `run`. */
export async function agentFrom(source, names = {}) {
  const imports = /^import .*\n/gm;
  const run = `async run(task) {\n${source.replace(imports, "")}}`;
  const wrapped = `${source.match(imports)?.join("") ?? ""}export default { name: "Test", description: "Runs", ${run} };`;
  return (await loadExample(source.includes("export default") ? source : wrapped, names)).default;
}

/** That agent under test. It crashes after each operation, so an example that breaks the one rule fails. */
export async function tryExample(source, names = {}, options = {}) {
  return underTest(await agentFrom(source, names), { crashAfterEachOperation: true, ...options });
}
