/** Stores full of paused tasks. They take long to make, so the measures that only read them share them. */
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { echo, pause } from "./calls.mjs";
import { load } from "./load.mjs";
import { scratchFolder } from "./scratch.mjs";
import { withServer } from "./server-process.mjs";

/** Every tenth task is in the context "growing". The others are in contexts of 90, "0" being the first. */
const contextOf = (index) => (index % 10 === 0 ? "growing" : String(Math.floor(index / 100)));

let made;

/** Resolves to one `{ paused, path, memory }` for none and for each size. `memory` is of the server that made them. */
export function pausedStores(plan) {
  made ??= make(plan);
  return made;
}

function make({ completed, sizes }) {
  const folder = scratchFolder();
  process.once("exit", folder.remove);
  const live = join(folder.path, "live.db");
  const fill = async ({ url, memory }) => {
    // Any traffic grows a new process, by compiled code and SQLite's cache. That is not the cost of a pause.
    await load(url, echo, { connections: 64, calls: completed });
    const stores = [];
    for (const paused of [0, ...sizes]) {
      const from = stores.at(-1)?.paused ?? 0;
      const add = (connection, at) => pause(connection, {}, contextOf(from + at));
      await load(url, add, { connections: 64, calls: paused - from });
      const path = join(folder.path, `${paused}.db`);
      stores.push({ paused, path, memory: await memory() });
      // The server is idle, so these files are what a crash would leave.
      for (const ending of ["", "-wal"]) copyFileSync(live + ending, path + ending);
    }
    return stores;
  };
  return withServer("errand", fill, { ERRAND_STORE: live });
}
