import { Command } from "commander";
import type { AdminFlags } from "./admin/flags.ts";
import type { RerunFlags } from "./admin/rerun.ts";
import { envFileOption } from "./env-file.ts";

const AFTER = `
It calls the server's console port, with the token in ERRAND_ADMIN_TOKEN: the admin token, or your own access token.
An action only counts until you add --yes.

Examples:
  errand admin failures --url http://127.0.0.1:9996
  errand admin resume --cause 3f2a9c0d1e4b5a67 --yes
  errand admin cancel --agent refunds --held --reason "Sent by mistake" --yes
  errand admin rerun 019b7c3e-5a10-7d42-9c61-0f8e2b6a4d17 --from "send mail"`;

const ACTIONS = [
  ["resume", "resume", "Resume the failed tasks that match, each chain at its top"],
  ["cancel", "cancel", "Cancel the unfinished tasks that match"],
  ["release", "release", "Release the held tasks that match"],
  ["fail", "fail", "Fail the held tasks that match"],
  ["retry", "retry-webhook", "Retry the dead webhooks of the tasks that match"],
] as const;

export function adminCommand(): Command {
  const reading = (): Promise<typeof import("./admin/reading.ts")> => import("./admin/reading.ts");
  const tasks = withFilters(new Command("tasks").description("List the newest tasks that match, with their total"))
    .option("--limit <number>", "how many to list, up to 200 (default 50)")
    .action(async (flags: AdminFlags) => (await reading()).listTasks(flags));
  const failures = withFilters(new Command("failures").description("Group the failed tasks by cause")).action(
    async (flags: AdminFlags) => (await reading()).listFailures(flags),
  );
  const actions = ACTIONS.map(([name, action, description]) => {
    const command = withFilters(new Command(name).description(description))
      .argument("[ids...]", "only these tasks")
      .option("--yes", "do it; without this they are only counted");
    command.option("--all", "needed with no filter and no ids");
    if (name === "cancel" || name === "fail") command.option("--reason <text>", "for the audit and the caller");
    return command.action(async (ids: string[], flags: AdminFlags) => {
      process.exitCode = await (await import("./admin/jobs.ts")).runJob(action, ids, flags);
    });
  });
  const jobs = new Command("jobs")
    .description("List the latest bulk jobs, or follow one to its end")
    .argument("[id]", "the job to follow")
    .action(async (id: string | undefined, flags: AdminFlags) => {
      if (id === undefined) await (await reading()).listJobs(flags);
      else process.exitCode = await (await import("./admin/jobs.ts")).followJob(id, flags);
    });
  const rerun = new Command("rerun")
    .description("Run an ended task again from one of its steps, as a new task")
    .argument("<id>", "the task")
    .requiredOption("--from <step>", "the step's name, or its key")
    .option("--confirm <code>", "do it; without this it lists what would be repeated, and gives the code")
    .action(async (id: string, flags: RerunFlags) => (await import("./admin/rerun.ts")).rerun(id, flags));
  const stop = new Command("stop")
    .description("Stop a bulk job. What it has done stays done")
    .argument("<id>", "the job")
    .action(async (id: string, flags: AdminFlags) => {
      process.exitCode = await (await import("./admin/jobs.ts")).stopJob(id, flags);
    });
  const admin = new Command("admin").description("Find a server's tasks, and repair them in bulk");
  for (const command of [tasks, failures, ...actions, rerun, jobs, stop]) {
    command
      .option("--url <url>", "the console's address (ERRAND_ADMIN_URL)")
      .option("--operator <name>", "with the admin token: your name, for the audit")
      .option("--json", "print the server's answer as JSON");
    admin.addCommand(command.addOption(envFileOption()));
  }
  return admin.addHelpText("after", AFTER);
}

function withFilters(command: Command): Command {
  return command
    .option("--agent <id>", "of this agent")
    .option("--agent-version <version>", "on this version of their agent")
    .option("--state <state>", "in this state, such as failed")
    .option("--held", "held for an operator")
    .option("--not-resumed", "failed, and not yet resumed")
    .option("--cause <cause>", "failed with this cause, as `errand admin failures` prints it")
    .option("--caller <subject>", "of this caller, or sent for this user")
    .option("--tenant <tenant>", "in this tenant")
    .option("--since <time>", "accepted at this ISO 8601 time or later")
    .option("--until <time>", "accepted before this time")
    .option("--search <id>", "with this id: of a task, context, message, trace or error");
}
