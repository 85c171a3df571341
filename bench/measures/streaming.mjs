import { stream } from "../calls.mjs";
import { withConnections } from "../load.mjs";
import { figure, range } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { alternate, median } from "../statistics.mjs";

export async function measure({ rounds, short, long, atMost }) {
  const sizes = [short, long];
  const results = await withServer("errand", async ({ url }) => {
    const trial = (chunks) => withConnections(url, 1, ([connection]) => stream(connection, chunks));
    // A cold start would slow the short stream most, and so flatter the ratio.
    await trial(long);
    return alternate(rounds, sizes, trial);
  });

  const times = results.map((trials) => trials.map(({ ms }) => ms));
  const medians = times.map(median);
  const ratio = medians[1] / medians[0];
  return {
    title: "Streaming",
    method: [
      "SendStreamingMessage to an agent that yields chunks as fast as it can, timed to the end of the SSE stream.",
      "The text that arrives is checked for gaps, repeats and order.",
      `Warm-up: one long stream. Alternating rounds: ${rounds}. Each figure is the median of the rounds.`,
    ],
    rows: [
      ["Chunks", "SSE events", "ms", "Range", "Chunks/s"],
      ...sizes.map((chunks, index) => [
        figure(chunks),
        figure(median(results[index].map(({ events }) => events))),
        figure(medians[index]),
        range(times[index]),
        figure((chunks * 1000) / medians[index]),
      ]),
    ],
    targets: [
      {
        claim: `${figure(long)} chunks take at most ${atMost} times as long as ${figure(short)}`,
        found: figure(ratio, 2),
        met: ratio <= atMost,
      },
    ],
  };
}
