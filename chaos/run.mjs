// Runs tasks on a cluster while it breaks the cluster. Exits 1 when the checker finds a violation, 2 on any other failure.
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { check } from "./checker/check.mjs";
import { FAULTS } from "./faults.mjs";
import { NUISANCES } from "./nuisances.mjs";
import { planWaves } from "./plan.mjs";
import { record } from "./record.mjs";
import { printFault, printReport } from "./report.mjs";

/** With fewer, an outage may find nothing to hit. */
const FEWEST_TASKS_A_WAVE = 12;
const KINDS = [...Object.keys(FAULTS), ...Object.keys(NUISANCES)];

const wholeNumber = (least) => (text) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of at least ${least}.`);
};

const { seed, tasks, rounds, faults, unfenced, keep } = new Command("npm run chaos --")
  .option("--seed <number>", "decides the tasks and the faults", wholeNumber(0), randomInt(1_000_000))
  .option("--tasks <number>", "how many tasks to send", wholeNumber(1), 500)
  .option("--rounds <number>", "how often each kind of outage happens", wholeNumber(1), 2)
  .addOption(new Option("--faults <kinds...>", "only these").choices(KINDS).default(KINDS))
  .option("--unfenced", "patch the fences out of the replicas, which must fail the run")
  .option("--keep", "keep the history and the logs of a run that passes too")
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const [kinds, nuisances] = [FAULTS, NUISANCES].map((known) => faults.filter((kind) => kind in known));
const fewest = FEWEST_TASKS_A_WAVE * kinds.length * rounds;
if (kinds.length === 0 || tasks < fewest) {
  console.error(
    kinds.length === 0 ? `Name one of ${Object.keys(FAULTS).join(", ")}.` : `Send at least ${fewest} tasks.`,
  );
  process.exit(2);
}

const interrupt = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interrupt.abort());

const folder = mkdtempSync(join(tmpdir(), "errand-chaos-"));
console.log(`Seed ${seed}, ${tasks} tasks${unfenced ? ", with no fences" : ""}\n`);
try {
  const waves = planWaves({ seed, tasks, rounds, kinds, nuisances });
  const history = await record({ seed, waves, folder, unfenced, onFault: printFault, signal: interrupt.signal });
  writeFileSync(join(folder, "history.json"), JSON.stringify(history));
  const violations = check(history);
  printReport(history, violations);
  if (Object.values(violations).flat().length > 0) process.exitCode = 1;
} catch (error) {
  console.error(interrupt.signal.aborted ? "Interrupted." : error);
  process.exitCode = 2;
}
if (process.exitCode || keep) console.log(`The run's files are in ${folder}`);
else rmSync(folder, { recursive: true });
