// Measures the built package, prints a report, and exits 1 when a target is missed.
import { parseArgs } from "node:util";
import { installPeers } from "./install.mjs";

const FULL = {
  throughput: {
    rounds: 5,
    warmUpMs: 4000,
    loads: [
      { connections: 64, ms: 2500, atLeast: 1 },
      { connections: 1, ms: 1000 },
    ],
  },
  streaming: { rounds: 5, short: 5000, long: 50_000, atMost: 12 },
  memory: { warmUpTasks: 3000, tasks: 10_000 },
  cluster: {
    rounds: 5,
    warmUpMs: 3000,
    ms: 2500,
    connections: 64,
    events: 250,
    kills: 3,
    takeOverAtMost: 10,
    latencyAtMost: 50,
  },
  workbench: { rounds: 5, events: 50_000, frames: 240, frameAtMost: 34 },
  console: { completed: 50_000, paused: 50_000, requests: 50, atMost: 50 },
};
const QUICK = {
  throughput: { rounds: 1, warmUpMs: 1000, loads: FULL.throughput.loads.map((load) => ({ ...load, ms: 500 })) },
  streaming: { ...FULL.streaming, rounds: 1 },
  memory: { warmUpTasks: 500, tasks: 1000 },
  cluster: { ...FULL.cluster, rounds: 1, warmUpMs: 500, ms: 500, events: 25, kills: 1 },
  workbench: { ...FULL.workbench, rounds: 1, frames: 60 },
  console: { ...FULL.console, completed: 500, paused: 500, requests: 5 },
};

function readFlags() {
  try {
    const { values } = parseArgs({ options: { quick: { type: "boolean" }, only: { type: "string" } } });
    if (values.only === undefined || Object.hasOwn(FULL, values.only)) return values;
    throw new Error(`There is no measure ${values.only}.`);
  } catch (error) {
    console.error(`${error.message}\nUsage: npm run bench [-- --quick] [--only ${Object.keys(FULL).join("|")}]`);
    process.exit(2);
  }
}

const { quick, only } = readFlags();
installPeers();

// These import the peers, so they can load only after the install.
const { describeMachine } = await import("./machine.mjs");
const { printSection, printTargets } = await import("./report.mjs");

console.log(describeMachine());
if (quick) console.log("\nA quick run shows that the benchmark works. It is too short for its figures to be quoted.");

const targets = [];
for (const [name, plan] of Object.entries(quick ? QUICK : FULL)) {
  if (only !== undefined && name !== only) continue;
  const { measure } = await import(`./measures/${name}.mjs`);
  const section = await measure(plan);
  printSection(section);
  targets.push(...section.targets);
}
printTargets(targets);
if (targets.some(({ met }) => !met)) process.exitCode = 1;
