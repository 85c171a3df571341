import { echo } from "../calls.mjs";
import { load } from "../load.mjs";
import { figure, range } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { alternate, median, percentile } from "../statistics.mjs";

export function measure(plan) {
  return withServer("errand", (errand) => withServer("sdk", (sdk) => compare([errand.url, sdk.url], plan)));
}

async function compare(urls, { rounds, warmUpMs, loads }) {
  for (const url of urls) await load(url, echo, { ...loads[0], ms: warmUpMs });

  const rows = [["Server", "Connections", "Tasks/s", "Range", "p50 ms", "p99 ms", "Times the SDK"]];
  const targets = [];
  for (const { connections, ms, atLeast } of loads) {
    const results = await alternate(rounds, urls, (url) => load(url, echo, { connections, ms }));
    const [errand, sdk] = results.map(summarise);
    const ratio = errand.perSecond / sdk.perSecond;
    rows.push(
      ["Errand, SQLite file", figure(connections), ...errand.cells, figure(ratio, 2)],
      ["Official SDK, in memory", figure(connections), ...sdk.cells, ""],
    );
    if (atLeast === undefined) continue;
    targets.push({
      claim: `at ${connections} connections, Errand's rate is at least ${figure(atLeast, 2)} times the SDK's`,
      found: figure(ratio, 2),
      met: ratio >= atLeast,
    });
  }
  const lengths = loads.map(({ connections, ms }) => `${ms / 1000} s at ${connections}`).join(", ");
  const method = [
    "Blocking SendMessage over JSON-RPC, each with a new messageId, to an agent that echoes it as one artifact.",
    "Every response is checked to be a completed task with that text.",
    `Warm-up: ${warmUpMs / 1000} s. Alternating rounds: ${rounds} (${lengths}). Each figure is the median of the rounds.`,
  ];
  return { title: "Tasks a second", method, rows, targets };
}

function summarise(rounds) {
  const rates = rounds.map(({ perSecond }) => perSecond);
  const latency = (percent) => figure(median(rounds.map(({ latencies }) => percentile(latencies, percent))), 2);
  const perSecond = median(rates);
  return { perSecond, cells: [figure(perSecond), range(rates), latency(50), latency(99)] };
}
