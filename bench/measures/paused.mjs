import { list, unexpected } from "../calls.mjs";
import { withConnections } from "../load.mjs";
import { pausedStores } from "../paused-stores.mjs";
import { figure, under } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

function restart({ path, paused }) {
  const start = performance.now();
  const use = async ({ url, memory }) => {
    const reading = { ms: performance.now() - start, ...(await memory()) };
    const filter = { status: "TASK_STATE_INPUT_REQUIRED", pageSize: 1 };
    const { totalSize } = await withConnections(url, 1, ([connection]) => list(connection, filter));
    if (totalSize !== paused) throw unexpected(`${paused} paused tasks`, totalSize);
    return reading;
  };
  return withServer("errand", use, { ERRAND_STORE: path });
}

export async function measure({ stores: plan, rounds, memoryUnder, startUnder }) {
  const [none, , full] = await pausedStores(plan);
  const restarts = await alternate(rounds, [none, full], restart);

  const made = (key) => [none, full].map(({ memory }) => memory[key] / 1e6);
  const restarted = (key, unit) => restarts.map((trials) => median(trials.map((trial) => trial[key])) / unit);
  const [heap, resident, startUp] = [made("heapUsed"), restarted("rss", 1e6), restarted("ms", 1)];
  const added = ([before, after]) => after - before;
  const row = (label, pair, digits = 1) => [label, ...[...pair, added(pair)].map((value) => figure(value, digits))];
  const tasks = `${figure(full.paused)} paused tasks`;
  return {
    title: "Paused tasks",
    method: [
      `One server completes ${figure(plan.completed)} tasks, and then pauses ${figure(full.paused)} in input-required. Its resident memory includes`,
      `SQLite's cache and free pages. New servers then start on the store as it was before and after. Alternating rounds: ${rounds}.`,
    ],
    rows: [
      ["Measure", "None paused", `${figure(full.paused)} paused`, "Added"],
      row("Heap of the server that paused them, MB", heap),
      row("Its resident memory, MB", made("rss")),
      row("Heap of a new server, MB", restarted("heapUsed", 1e6)),
      row("Resident memory of a new server, MB", resident),
      row("From a new process to listening, ms", startUp, 0),
    ],
    targets: [
      under(`${tasks} add under # MB to the heap of the server that paused them`, memoryUnder, added(heap)),
      under(`${tasks} add under # MB to a new server's resident memory`, memoryUnder, added(resident)),
      under(`${tasks} add under # ms to start-up`, startUnder, added(startUp)),
    ],
  };
}
