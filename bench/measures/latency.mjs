import { stamps } from "../calls.mjs";
import { withConnections } from "../load.mjs";
import { figure, range, under } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { median, percentile } from "../statistics.mjs";

export async function measure({ warmUp, chunks, medianUnder }) {
  const all = [];
  const listen = ([connection]) => stamps(connection, warmUp + chunks + 1, (age) => all.push(age) >= warmUp + chunks);
  await withServer("errand", ({ url }) => withConnections(url, 1, listen));

  const ages = all.slice(warmUp);
  return {
    title: "From a chunk to its arrival",
    method: [
      "One task on a quiet server gives a chunk every 20 ms. Each is timed from the agent's yield, through its synced commit,",
      `until the caller has parsed it. The first ${warmUp} are a warm-up.`,
    ],
    rows: [
      ["Chunks", "Median ms", "p99 ms", "Range"],
      [figure(ages.length), figure(median(ages), 2), figure(percentile(ages, 99), 2), range(ages, 2)],
    ],
    targets: [under("the median chunk arrives in under # ms", medianUnder, median(ages))],
  };
}
