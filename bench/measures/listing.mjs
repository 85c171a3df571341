import { list, unexpected } from "../calls.mjs";
import { load } from "../load.mjs";
import { pausedStores } from "../paused-stores.mjs";
import { atMost, figure } from "../report.mjs";
import { withServers } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

const PAGE_SIZE = 50;
const FILTERS = [
  { name: "By state", filter: { status: "TASK_STATE_INPUT_REQUIRED" }, total: (paused) => paused },
  { name: "By a context of 90 tasks", filter: { contextId: "0" }, total: () => 90 },
  { name: "With no filter", filter: {}, total: (paused, completed) => paused + completed },
  {
    name: "By a context with a tenth of all tasks",
    filter: { contextId: "growing" },
    total: (paused) => paused / 10,
    hasNoTarget: true,
  },
];

async function timeOf(url, filter, total, calls) {
  const call = async (connection) => {
    const { tasks, totalSize } = await list(connection, filter);
    const fits = ({ status, contextId }) =>
      status.state === (filter.status ?? status.state) && contextId === (filter.contextId ?? contextId);
    if (totalSize !== total || tasks.length !== PAGE_SIZE || !tasks.every(fits)) {
      throw unexpected(`${PAGE_SIZE} of ${total} tasks`, { totalSize, tasks });
    }
  };
  return median((await load(url, call, { connections: 1, calls })).latencies);
}

export async function measure({ stores: plan, rounds, calls, slowerAtMost }) {
  const [, ...stores] = await pausedStores(plan);
  const setUps = stores.map(({ path }) => ({ server: "errand", env: { ERRAND_STORE: path } }));
  const results = await withServers(setUps, async (servers) => {
    const found = [];
    for (const { filter, total, ...about } of FILTERS) {
      const trial = (at) => timeOf(servers[at].url, filter, total(stores[at].paused, plan.completed), calls);
      await alternate(1, [0, 1], trial);
      const [small, large] = (await alternate(rounds, [0, 1], trial)).map(median);
      found.push({ ...about, figures: [small, large, large / small] });
    }
    return found;
  });

  const [few, many] = plan.sizes.map((size) => figure(size));
  const worst = Math.max(...results.filter(({ hasNoTarget }) => !hasNoTarget).map(({ figures }) => figures[2]));
  return {
    title: "ListTasks",
    method: [
      `The first page of ${PAGE_SIZE} with its exact totalSize, from the stores of paused tasks, which are all one caller's.`,
      `Alternating rounds: ${rounds}, of ${calls} calls, after one as a warm-up. The last row has no target.`,
    ],
    rows: [
      ["List", `ms at ${few}`, `ms at ${many}`, "Ratio"],
      ...results.map(({ name, figures }) => [name, ...figures.map((value) => figure(value, 2))]),
    ],
    targets: [
      atMost(`ListTasks by state or context is at most # times slower at ${many} than at ${few}`, slowerAtMost, worst),
    ],
  };
}
