import { closeSync, fsyncSync, openSync, readFileSync, writeSync } from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { scratchFolder } from "./scratch.mjs";
import { median } from "./statistics.mjs";

const PEERS = [
  "@a2a-js/sdk",
  "express",
  "kysely",
  "@restatedev/restate-server",
  "@restatedev/restate-sdk",
  "@dbos-inc/dbos-sdk",
];

const versionIn = (folder) => JSON.parse(readFileSync(join(import.meta.dirname, folder, "package.json"))).version;

/** What a reader needs to compare these figures with another run's. */
export function describeMachine() {
  const memory = (os.totalmem() / 2 ** 30).toFixed(0);
  const peers = PEERS.map((name) => `${name} ${versionIn(`node_modules/${name}`)}`);
  return [
    `Machine   ${os.availableParallelism()} cores of ${os.cpus()[0]?.model ?? "an unknown processor"}, ${memory} GiB`,
    `System    ${os.type()} ${os.release()} ${os.arch()}, load average ${os.loadavg()[0].toFixed(2)} at the start`,
    `Disk      ${syncMs().toFixed(2)} ms to append and sync 4 KiB (median)`,
    `Software  Node ${process.versions.node}, errand ${versionIn("..")}, ${peers.join(", ")}`,
    "Method    Each server is a process of its own on loopback, and this process is the client.",
    "          Errand has its default settings: a SQLite file, with every commit synced, and its log on.",
  ].join("\n");
}

/** With one connection no commit is shared, so this sets a floor under Errand's latency. */
function syncMs() {
  const folder = scratchFolder();
  const file = openSync(join(folder.path, "probe"), "w");
  try {
    const times = Array.from({ length: 51 }, () => {
      const start = performance.now();
      writeSync(file, Buffer.alloc(4096, 1));
      fsyncSync(file);
      return performance.now() - start;
    });
    return median(times);
  } finally {
    closeSync(file);
    folder.remove();
  }
}
