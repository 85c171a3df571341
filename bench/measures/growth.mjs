import { setTimeout as delay } from "node:timers/promises";
import { send, unexpected } from "../calls.mjs";
import { drive, withConnections } from "../load.mjs";
import { atMost, figure, range } from "../report.mjs";
import { costOf, withServer } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

const LOOPS = { pauses: "pauses", races: "races of a step with a sleep", children: "parallel children" };
/** With the history, each response would be longer than the last, whatever the server does. */
const NO_HISTORY = { historyLength: 0 };
/** Work that the server does just after its last response counts too. */
const SETTLE_MS = 200;

async function runLoop(connection, loop, count) {
  const questions = loop === "pauses" ? count : 0;
  const stateAfter = (answers) => (answers < questions ? "TASK_STATE_INPUT_REQUIRED" : "TASK_STATE_COMPLETED");
  let task = await send(connection, stateAfter(0), { data: { loop, count } }, {}, NO_HISTORY);
  for (let turn = 1; turn <= questions; turn++) {
    if (task.status.message.parts[0].text !== `Say ${turn}`) throw unexpected(`question ${turn}`, task.status);
    task = await send(connection, stateAfter(turn), { text: String(turn) }, { taskId: task.id }, NO_HISTORY);
  }
  const { data } = task.artifacts[0].parts[0];
  if (data.sum !== (count * (count + 1)) / 2) throw unexpected(`the sum of ${count} results`, data);
}

/** Resolves to the CPU milliseconds of one task, for each size and round. */
function cpuOf(loop, { rounds, warmUpMs, timeLimitMs, sizes }) {
  const [few, many] = sizes;
  return withServer("errand", (server) =>
    withConnections(server.url, 1, async ([connection]) => {
      const trial = async (count) => {
        const tasks = many / count;
        const { cpuMs } = await costOf(server, async () => {
          for (let done = 0; done < tasks; done++) await runLoop(connection, loop, count);
          await delay(SETTLE_MS);
        });
        return cpuMs / tasks;
      };
      // A cold start would slow the short task most, and so flatter the ratio.
      await drive([connection], () => runLoop(connection, loop, few), { ms: warmUpMs });
      await delay(SETTLE_MS);
      return alternate(rounds, sizes, trial, timeLimitMs);
    }),
  );
}

export async function measure(plan) {
  const results = [];
  for (const [loop, name] of Object.entries(LOOPS)) {
    const [short, long] = await cpuOf(loop, plan);
    results.push({ name, short, long, ratio: median(long) / median(short) });
  }

  const { warmUpMs, timeLimitMs, sizes, timesAtMost } = plan;
  const [few, many] = sizes.map((size) => figure(size));
  return {
    title: "CPU time as a task grows",
    method: [
      "The server's CPU time for one task that repeats one thing. A pause is a question that the caller answers at once, with",
      "historyLength 0. In a race, a step wins against a sleep of an hour. The children are echo tasks of the same server, all begun at once.",
      `The short task's figure is the mean of ${sizes[1] / sizes[0]} in a row. Linear growth is a ratio of ${sizes[1] / sizes[0]}.`,
      `Warm-up: ${warmUpMs / 1000} s. The rounds alternate, and none starts after ${timeLimitMs / 1000} s.`,
    ],
    rows: [
      ["A task of", "Rounds", `CPU ms for ${few}`, "Range", `CPU ms for ${many}`, "Range", "Ratio"],
      ...results.map(({ name, short, long, ratio }) => [
        name,
        figure(long.length),
        ...[short, long].flatMap((times) => [figure(median(times)), range(times)]),
        figure(ratio, 2),
      ]),
    ],
    targets: results.map(({ name, ratio }) =>
      atMost(`${many} ${name} take at most # times the CPU time of ${few}`, timesAtMost, ratio),
    ),
  };
}
