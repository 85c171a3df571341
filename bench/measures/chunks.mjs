import { stream } from "../calls.mjs";
import { ERRAND, SDK_ON_SQLITE } from "../contenders.mjs";
import { withConnections } from "../load.mjs";
import { atLeast, atMost, figure, range, under } from "../report.mjs";
import { costOf, withServers } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

export async function measure({ rounds, sizes, bytes, timesFaster, linearWithin, writtenUnder }) {
  const [short, middle, long] = sizes;
  const cases = [[SDK_ON_SQLITE, short], ...sizes.map((chunks) => [ERRAND, chunks])];
  const results = await withServers([ERRAND, SDK_ON_SQLITE], async ([errand, sdk]) => {
    const trial = ([contender, chunks]) => {
      const server = contender === ERRAND ? errand : sdk;
      const run = ([connection]) => costOf(server, () => stream(connection, { chunks, bytes }));
      return withConnections(server.url, 1, run);
    };
    // A cold start would slow the short stream most, and so flatter the ratios.
    await trial([ERRAND, middle]);
    await trial([SDK_ON_SQLITE, short / 5]);
    // Errand's short stream is over before a process that has sat idle through the SDK's turn is up to speed.
    return alternate(rounds, cases, async ([contender, chunks]) => {
      if (contender === ERRAND) await trial([ERRAND, short]);
      return trial([contender, chunks]);
    });
  });

  const all = (key) => results.map((trials) => trials.map((trial) => trial[key]));
  const [events, times, cpu, written] = ["result", "ms", "cpuMs", "bytes"].map((key) => all(key).map(median));
  const each = cases.map(([, chunks], at) => (times[at] * 1000) / chunks);
  return {
    title: "One artifact in chunks",
    method: [
      `SendStreamingMessage to an agent that gives chunks of ${bytes} bytes as fast as it can, timed to the stream's end.`,
      `The text that arrives is checked for gaps, repeats and order. Alternating rounds: ${rounds}, after a warm-up.`,
      `Errand streams ${figure(short)} chunks untimed before each of its turns.`,
    ],
    rows: [
      ["Server", "Chunks", "SSE events", "ms", "Range", "µs a chunk", "CPU ms", "MB written"],
      ...cases.map(([{ name }, chunks], at) => [
        name,
        figure(chunks),
        figure(events[at]),
        figure(times[at]),
        range(all("ms")[at]),
        figure(each[at], 1),
        figure(cpu[at]),
        figure(written[at] / 1e6, 1),
      ]),
    ],
    targets: [
      atLeast(`${figure(short)} chunks are at least # times as fast as with the SDK`, timesFaster, times[0] / times[1]),
      atMost(
        `a chunk takes at most # times as long among ${figure(long)} as among ${figure(short)}`,
        linearWithin,
        each[3] / each[1],
      ),
      under(`${figure(short)} chunks write under # MB`, writtenUnder, written[1] / 1e6),
    ],
  };
}
