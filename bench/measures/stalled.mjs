import { setTimeout as delay } from "node:timers/promises";
import { list, pause, release, stream, subscribe } from "../calls.mjs";
import { PATIENCE_MS, withConnections } from "../load.mjs";
import { figure, under } from "../report.mjs";
import { withServer } from "../server-process.mjs";

const READ_EVERY_MS = 250;

/** Bytes that wait for a socket are outside the heap, so those count too. */
const held = ({ heapUsed, external }) => (heapUsed + external) / 1e6;

export async function measure({ subscribers, chunks, bytes, moreUnder }) {
  const work = { chunks, bytes };
  const readings = await withServer("errand", ({ url, memory }) =>
    withConnections(url, subscribers + 1, async ([caller, ...connections]) => {
      await stream(caller, { chunks: 250, bytes });
      const { id, contextId } = await pause(caller, work);
      const readers = await Promise.all(connections.map((connection) => subscribe(connection, id)));
      const taken = [held(await memory())];
      await release(caller, id);
      const deadline = performance.now() + PATIENCE_MS;
      for (let done = false; !done; taken.push(held(await memory()))) {
        if (performance.now() > deadline) throw new Error("The task did not complete while its subscribers stalled.");
        done = (await list(caller, { contextId, status: "TASK_STATE_COMPLETED" })).totalSize === 1;
        await delay(READ_EVERY_MS);
      }
      await Promise.all(readers.map((read) => read(work)));
      return taken;
    }),
  );

  const [before, most] = [readings[0], Math.max(...readings)];
  const emitted = figure((chunks * bytes) / 1e6);
  return {
    title: "Subscribers that never read",
    method: [
      `${subscribers} subscribers stop reading, and the agent gives ${emitted} MB in chunks of ${figure(bytes)} bytes. Memory is the heap and the`,
      `buffers outside it, read every ${READ_EVERY_MS} ms until the task has ended. Each subscriber must then get every chunk.`,
    ],
    rows: [
      ["MB emitted", "Before, MB", "Highest, MB", "At the end, MB"],
      [emitted, ...[before, most, readings.at(-1)].map((value) => figure(value, 1))],
    ],
    targets: [under(`${subscribers} subscribers that never read add under # MB`, moreUnder, most - before)],
  };
}
