import { existsSync } from "node:fs";
import { invalidOptions } from "../../protocol/errors.ts";
import type { CaseFile } from "./case-file.ts";
import type { EvalFlags } from "./flags.ts";
import type { Target } from "./target.ts";

const MODULE = /^(?!\w+:\/\/).*\.[cm]?[jt]s$/i;

/** `chosen` has the positions of the cases that will run. */
export async function chooseTarget(file: CaseFile, flags: EvalFlags, chosen: number[]): Promise<Target> {
  const { suite, near, refuse } = file;
  const named = flags.agent ?? suite.agent ?? [];
  const [first] = named;
  if (first === undefined)
    refuse([{ path: [], message: "names no agent. Add agent: agent.ts, or its URL, or run with --agent" }]);

  if (named.every((one) => MODULE.test(one))) {
    const files = flags.agent ?? named.map(near);
    if (!flags.agent) {
      const missing = (path: string): string =>
        `names ${path}, which does not exist. Paths start at this file's folder`;
      refuse(files.flatMap((path, at) => (existsSync(path) ? [] : { path: ["agent", at], message: missing(path) })));
    }
    return (await import("./local-target.ts")).localTarget(files, file);
  }

  if (named.length > 1) {
    const message = "must be one URL, or only .ts and .js files. Put a chain's remote children in a registry";
    if (flags.agent) throw invalidOptions(`--agent ${message}.`);
    refuse([{ path: ["agent"], message }]);
  }
  if (flags.record || flags.replay) {
    const why = "An agent at a URL calls its models itself, so they cannot be recorded or replayed.";
    throw invalidOptions(`${why} Name its file, or leave out --record and --replay.`);
  }
  const { needsLocalAgent, remoteTarget } = await import("./remote-target.ts");
  refuse(needsLocalAgent(suite, (at) => chosen.includes(at)));
  const agent = first as string;
  return remoteTarget(!flags.agent && existsSync(near(agent)) ? near(agent) : agent, flags);
}
