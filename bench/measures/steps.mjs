import { takeSteps } from "../calls.mjs";
import { withConnections } from "../load.mjs";
import { atMost, figure, range } from "../report.mjs";
import { costOf, withServer } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

export async function measure({ rounds, sizes, timesAtMost }) {
  const [few, many] = sizes;
  const results = await withServer(
    "errand",
    async (server) => {
      const trial = (steps) =>
        withConnections(server.url, 1, ([connection]) => costOf(server, () => takeSteps(connection, steps)));
      // A cold start would slow the short task most, and so flatter the ratio.
      await trial(many / 2);
      return alternate(rounds, sizes, trial);
    },
    { ALWAYS_REPLAY: "1" },
  );

  const times = results.map((trials) => trials.map(({ ms }) => ms));
  const cell = (at, pick) => figure(median(results[at].map(pick)));
  return {
    title: "Steps",
    method: [
      "A task takes its steps one after another, each with a synced commit, and asks a question. The answer replays them all,",
      `as after a restart, and the result shows that none ran twice. Alternating rounds: ${rounds}, after a warm-up.`,
    ],
    rows: [
      ["Steps", "ms", "Range", "Of which replay", "CPU ms"],
      ...sizes.map((steps, at) => [
        figure(steps),
        figure(median(times[at])),
        range(times[at]),
        cell(at, ({ result }) => result.replayMs),
        cell(at, ({ cpuMs }) => cpuMs),
      ]),
    ],
    targets: [
      atMost(
        `${figure(many)} steps take at most # times as long as ${figure(few)}, replay included`,
        timesAtMost,
        median(times[1]) / median(times[0]),
      ),
    ],
  };
}
