import { answer, getTask, send, unexpected } from "../calls.mjs";
import { drive, withConnections } from "../load.mjs";
import { atMost, figure } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

const PAUSED = "TASK_STATE_INPUT_REQUIRED";

/** Resolves to the median time of GetTask for each task. Each must be as its last response showed it. */
async function timesOf(connection, tasks, { rounds, calls }) {
  const summary = ({ status, artifacts }) =>
    JSON.stringify([status.state, status.message?.parts, artifacts?.[0]?.parts]);
  const trial = async (task) => {
    const call = async () => {
      const read = await getTask(connection, task.id);
      if (summary(read) !== summary(task)) throw unexpected(summary(task), read);
    };
    return median((await drive([connection], call, { calls })).latencies);
  };
  await alternate(1, tasks, trial);
  return (await alternate(rounds, tasks, trial)).map(median);
}

export async function measure(plan) {
  const { rounds, sizes, calls, slowerAtMost } = plan;
  const results = await withServer("errand", ({ url }) =>
    withConnections(url, 1, async ([connection]) => {
      const paused = [];
      for (const progress of sizes) paused.push(await send(connection, PAUSED, { data: { progress } }));
      const whilePaused = await timesOf(connection, paused, plan);
      const completed = [];
      for (const [at, { id }] of paused.entries()) {
        const task = await answer(connection, id);
        const result = `Finished ${sizes[at]} items`;
        if (task.artifacts[0].parts[0].text !== result) throw unexpected(result, task.artifacts);
        completed.push(task);
      }
      return Object.entries({ Paused: whilePaused, Completed: await timesOf(connection, completed, plan) });
    }),
  );

  const [few, many] = sizes.map((size) => figure(size));
  const worst = Math.max(...results.map(([, [short, long]]) => long / short));
  return {
    title: "GetTask after progress messages",
    method: [
      "A task sends its progress messages and asks a question. GetTask, with no historyLength, is timed then and after the task has completed.",
      `Alternating rounds: ${rounds}, of ${calls} calls, after one as a warm-up.`,
    ],
    rows: [
      ["Task", `ms after ${few}`, `ms after ${many}`, "Ratio"],
      ...results.map(([name, [short, long]]) => [
        name,
        ...[short, long, long / short].map((value) => figure(value, 2)),
      ]),
    ],
    targets: [
      atMost(
        `GetTask takes at most # times as long after ${many} progress messages as after ${few}`,
        slowerAtMost,
        worst,
      ),
    ],
  };
}
