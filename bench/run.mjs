// Measures the built package, prints a report, and exits 1 when a target is missed.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeChart } from "./chart.mjs";
import { installPeers } from "./install.mjs";
import { describeMachine } from "./machine.mjs";
import { leaveNetwork } from "./offline.mjs";
import { FULL, QUICK } from "./plans.mjs";
import { printSection, printTargets } from "./report.mjs";

const CHART = join(import.meta.dirname, "../docs/images/throughput.svg");
const MEASURES = Object.keys(FULL);
const USAGE = `Usage: npm run bench -- [--quick] [--chart] [--online] [--only <measure>...]\nMeasures: ${MEASURES.join(", ")}`;

function readFlags() {
  try {
    const options = {
      quick: { type: "boolean" },
      chart: { type: "boolean" },
      online: { type: "boolean" },
      only: { type: "string", multiple: true },
    };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (!values.only && positionals.length > 0) throw new Error(`Put --only before ${positionals[0]}.`);
    const names = values.only ? [...values.only, ...positionals].flatMap((given) => given.split(",")) : MEASURES;
    const unknown = names.find((name) => !MEASURES.includes(name));
    if (unknown !== undefined) throw new Error(`There is no measure "${unknown}".`);
    if (values.chart && (values.quick || !names.includes("throughput"))) {
      throw new Error("The chart is drawn from a full run of throughput. Include that measure, and leave out --quick.");
    }
    return { ...values, names };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { quick, chart, online, names } = readFlags();
installPeers();
if (names.includes("throughput") && !online) leaveNetwork();

console.log(describeMachine());
if (quick) console.log("\nA quick run shows that the benchmark works. It is too short for its figures to be quoted.");

const targets = [];
for (const name of MEASURES.filter((one) => names.includes(one))) {
  // A measure imports the peers, so it can load only after the install.
  const { measure } = await import(`./measures/${name}.mjs`);
  for (const section of [await measure((quick ? QUICK : FULL)[name])].flat()) {
    printSection(section);
    if (chart && section.chart) writeChart(CHART, section.chart);
    targets.push(...section.targets);
  }
}
printTargets(targets);
if (targets.some(({ met }) => !met)) process.exitCode = 1;
