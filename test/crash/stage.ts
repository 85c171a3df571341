import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { poll } from "../support/current-test.ts";
import { errand, serveProcess, tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { newLocation, ON_POSTGRES } from "../support/stores.ts";

/** A folder in which one server after another runs the same agent on the same store. */
export function stage(agent = "scenes.mjs") {
  const dir = tempDir();
  const file = fileURLToPath(new URL(`agents/${agent}`, import.meta.url));
  const args = ["--grpc-port", "off", ...(ON_POSTGRES ? ["--store", newLocation()] : [])];
  const log = join(dir, "effects.jsonl");
  writeFileSync(log, "");
  const effects = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const names = () => effects().map(({ name }) => name);
  return {
    dir,
    effects,
    names,
    reached: (name) => poll(names).toContain(name),
    open(...gates) {
      for (const gate of gates) writeFileSync(join(dir, `${gate}.open`), "");
    },
    /** For a server that may end before it listens. */
    launch: () => errand(["serve", file, "--port", "0", ...args], { cwd: dir }),
    async serve(options = {}) {
      const server = await serveProcess(file, dir, { ...options, args: [...args, ...(options.args ?? [])] });
      const client = rpc(server.url);
      /** Resolves to the task once it is in this state. */
      const until = async (id, state) => {
        await poll(() => client.state(id)).toBe(`TASK_STATE_${state}`);
        return client.get(id);
      };
      return { ...server, ...client, until };
    },
  };
}

export function artifactText(task, name = "result") {
  return textOf(task.artifacts.find((artifact) => artifact.name === name));
}
