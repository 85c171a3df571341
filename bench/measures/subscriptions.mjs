import { setTimeout as delay } from "node:timers/promises";
import { answer, pause, subscribe } from "../calls.mjs";
import { load, withConnections } from "../load.mjs";
import { figure, under } from "../report.mjs";
import { withServer } from "../server-process.mjs";

/** A server does some of its work for a wait only after a moment, and hears of closed sockets one by one. */
const SETTLE_MS = 1500;
const AT_ONCE = 100;
const WOKEN = 10;

/** Resolves to the server's memory while they are open, and after their connections are cut. */
async function openAndCut({ url, memory }, ids) {
  const open = await withConnections(url, ids.length, async (connections) => {
    const readers = [];
    for (let from = 0; from < ids.length; from += AT_ONCE) {
      const some = ids.slice(from, from + AT_ONCE).map((id, at) => subscribe(connections[from + at], id));
      readers.push(...(await Promise.all(some)));
    }
    await delay(SETTLE_MS);
    const reading = await memory();
    // They must still work.
    await load(url, (connection, at) => answer(connection, ids[at]), { connections: 1, calls: WOKEN });
    for (const read of readers.slice(0, WOKEN)) await read({});
    return reading;
  });
  await delay(SETTLE_MS);
  return [open, await memory()];
}

export async function measure({ warmUp, count, eachUnder, leftUnder }) {
  const [before, open, after] = await withServer("errand", async (server) => {
    const ids = [];
    const add = async (connection) => ids.push((await pause(connection)).id);
    await load(server.url, add, { connections: 64, calls: warmUp + count });
    const [, warm] = await openAndCut(server, ids.slice(0, warmUp));
    return [warm, ...(await openAndCut(server, ids.slice(warmUp)))];
  });

  const each = (reading, key) => (reading[key] - before[key]) / count / 1000;
  const row = (label, key) => [
    label,
    ...[before, open, after].map((reading) => figure(reading[key] / 1e6, 1)),
    figure(each(open, key), 2),
  ];
  return {
    title: "Idle subscriptions",
    method: [
      `${figure(count)} SubscribeToTask streams, each on a connection and a paused task of its own. The callers then disconnect.`,
      `Warm-up: the same with ${figure(warmUp)}. The connection counts as part of the subscription.`,
    ],
    rows: [
      ["Memory", "Before, MB", "Open, MB", "Disconnected, MB", "kB for each open one"],
      row("JavaScript heap", "heapUsed"),
      row("Resident", "rss"),
    ],
    targets: [
      under(`${figure(count)} idle subscriptions take under # kB of heap each`, eachUnder, each(open, "heapUsed")),
      under("once they are disconnected, under # kB is left for each", leftUnder, each(after, "heapUsed")),
    ],
  };
}
