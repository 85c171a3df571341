/** The reference names all that the published types offer to an agent's author. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/process.ts";
import { read } from "./examples.ts";

const TYPES = ["agent", "testing", "integrations"]
  .flatMap((part) => readdirSync(join(ROOT, "dist", part), { recursive: true }).map((name) => `dist/${part}/${name}`))
  .filter((path) => path.endsWith(".d.ts"))
  .map(read)
  .join("\n");

/** The compiler writes each member of an interface on a line of its own. */
function membersOf(name) {
  const [body] = new RegExp(`^export interface ${name}\\b[^]*?^}`, "m").exec(TYPES);
  return [...body.matchAll(/^ {4}(?:readonly )?(\w+)[?:(<]/gm)].map(([, member]) => member);
}

/** A page from a heading to the next one of its level or above. */
function section(page, heading) {
  const text = read(`docs/reference/${page}.md`);
  const { 0: line, 1: level, index } = new RegExp(`^(#+) .*${heading}.*`, "m").exec(text);
  return line + text.slice(index + line.length).split(new RegExp(`^#{1,${level.length}} `, "m"))[0];
}

test.each([
  ["TaskContext RequestContext Memory MemoryListOptions", "agents", "Operations"],
  ["StepOptions RetryOptions StepLimits Attempt StepAttempt", "agents", "task.step"],
  ["ArtifactOptions", "agents", "task.artifact"],
  ["QuestionOptions AskOptions EscalationOptions Approval", "agents", "task.ask"],
  ["DownloadOptions Download", "agents", "task.download"],
  ["AgentDefinition SkillDefinition", "agents", "The definition"],
  ["FileOptions OpenedFile", "files", "In an agent"],
  ["WaitForOptions EventUrlOptions ReceivedEvent", "waiting", "Events"],
  ["Schedule", "waiting", "Schedules"],
  ["Notice", "waiting", "Approvals by link"],
  ["DelegateOptions ChildQuestion", "delegation", "Delegation"],
  ["ForwardOptions", "adapters", "Standing in"],
  ["Turns Turn", "adapters", "no checkpoints"],
  ["LoopOptions ModelAgentOptions Prices ScriptedPrompt ScriptedReply", "models", "Model agents"],
  ["TestAgent TestOptions TestSendOptions", "testing", "testAgent"],
])("the members of %s are in %s.md, under %s", (interfaces, page, heading) => {
  const named = section(page, heading)
    .match(/`[^`]+`/g)
    .join()
    .match(/\w+/g);
  for (const members of interfaces.split(" ").map(membersOf)) {
    expect(members).not.toEqual([]);
    expect(members.filter((member) => !named.includes(member))).toEqual([]);
  }
});
