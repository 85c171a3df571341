/** Servers side by side under one load. */
import { figure, range } from "./report.mjs";
import { costOf } from "./server-process.mjs";
import { alternate, median, percentile } from "./statistics.mjs";

const COLUMNS = ["Tasks/s", "Range", "p50 ms", "p99 ms", "CPU µs a task"];
export const RATE_COLUMNS = [...COLUMNS, "kB written a task"];
/** For servers that have a `database`, which does their writing. */
export const DATABASE_RATE_COLUMNS = [...COLUMNS, "Database CPU µs a task"];

/** `load(server)` runs one round. Resolves to each server's median rate, and its cells for those columns. */
export async function compareRates(servers, rounds, load) {
  const results = await alternate(rounds, servers, async (server) => {
    const { result, cpuMs, bytes, databaseCpuMs } = await costOf(server, () => load(server));
    const { perSecond, latencies } = result;
    const [p50, p99] = [50, 99].map((percent) => percentile(latencies, percent));
    const [cpu, databaseCpu] = [cpuMs, databaseCpuMs].map((ms) => (ms * 1000) / latencies.length);
    return { perSecond, p50, p99, cpu, databaseCpu, kB: bytes / 1000 / latencies.length };
  });
  return results.map((trials, at) => {
    const all = (key) => trials.map((trial) => trial[key]);
    const cell = (key, digits) => figure(median(all(key)), digits);
    const cells = [
      cell("perSecond"),
      range(all("perSecond")),
      cell("p50", 1),
      cell("p99", 1),
      cell("cpu"),
      servers[at].database ? cell("databaseCpu") : cell("kB", 1),
    ];
    return { perSecond: median(all("perSecond")), cells };
  });
}
