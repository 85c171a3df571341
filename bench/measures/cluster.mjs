import { echo, stamps } from "../calls.mjs";
import { withPostgres } from "../database.mjs";
import { load, withConnections } from "../load.mjs";
import { atMost, figure, range } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { alternate, median, percentile } from "../statistics.mjs";

export function measure(plan) {
  return withPostgres(async (database) => {
    const replica = (schema, role, use) =>
      withServer("errand", use, {
        ERRAND_STORE: `${database.url}?schema=${schema}`,
        ERRAND_ROLE: role,
        ...(role === "worker" && { PUBLIC_URL: "http://127.0.0.1" }),
      });
    return report(plan, await rates(replica, plan), await latencies(replica, plan), await takeOvers(replica, plan));
  });
}

function rates(replica, { rounds, warmUpMs, ms, connections }) {
  const rateOf = async (servers, length) => {
    const loads = servers.map(({ url }) => load(url, echo, { connections: connections / servers.length, ms: length }));
    return (await Promise.all(loads)).reduce((sum, { perSecond }) => sum + perSecond, 0);
  };
  return replica("one", "all", (alone) =>
    replica("two", "all", (first) =>
      replica("two", "all", async (second) => {
        const setUps = [[alone], [first, second]];
        for (const servers of setUps) await rateOf(servers, warmUpMs);
        return alternate(rounds, setUps, (servers) => rateOf(servers, ms));
      }),
    ),
  );
}

function latencies(replica, { events }) {
  const ages = [];
  const listen = ([connection]) => stamps(connection, events + 1, (age) => ages.push(age) >= events);
  return replica("latency", "api", ({ url }) =>
    replica("latency", "worker", () => withConnections(url, 1, listen).then(() => ages)),
  );
}

/** The second worker starts once the first has the task, so that it is known which of them to kill. */
async function takeOvers(replica, { kills }) {
  const times = [];
  for (let round = 0; round < kills; round++) {
    const schema = `take_over_${round}`;
    const trial = async (url, victim) => {
      let begin;
      let begins = 0;
      const begun = new Promise((resolve) => {
        begin = resolve;
      });
      const onChunk = (_, first) => {
        begin();
        return first && ++begins === 2;
      };
      const restarted = withConnections(url, 1, ([connection]) => stamps(connection, 100_000, onChunk));
      await begun;
      await replica(schema, "worker", async () => {
        victim.kill();
        const killedAt = performance.now();
        await restarted;
        times.push((performance.now() - killedAt) / 1000);
      });
    };
    await replica(schema, "api", ({ url }) => replica(schema, "worker", (victim) => trial(url, victim)));
  }
  return times;
}

function report({ rounds, ms, connections, events, kills, takeOverAtMost, latencyAtMost }, [one, two], ages, times) {
  const method = [
    "PostgreSQL has its default settings, and shares the machine with the replicas and the load.",
    `Rates: the echo task at ${connections} connections, spread evenly; the median of ${rounds} alternating rounds of ${ms / 1000} s.`,
    `Latency: ${events} chunks, one every 20 ms, from a worker's agent to a stream on another replica.`,
    `Take-over: from SIGKILL of the worker that streams a task to the first chunk from another; ${kills} kills.`,
  ];
  const rows = [
    ["Measure", "Median", "Range"],
    ["Tasks/s on one replica", figure(median(one)), range(one)],
    ["Tasks/s on two replicas", figure(median(two)), range(two)],
    ["Event latency, ms", figure(median(ages), 1), `p99 ${figure(percentile(ages, 99), 1)}`],
    ["Take-over, s", figure(median(times), 1), range(times, 1)],
  ];
  const targets = [
    atMost("every take-over takes at most # s", takeOverAtMost, Math.max(...times)),
    atMost("the median latency across replicas is at most # ms", latencyAtMost, median(ages)),
  ];
  return { title: "Replicas", method, rows, targets };
}
