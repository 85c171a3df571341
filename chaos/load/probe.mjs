/** Is loaded into the server, and notes in a file what the process holds once its garbage is collected. */
import { appendFileSync, readdirSync } from "node:fs";

setInterval(() => {
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  const sample = { at: Date.now(), heap: heapUsed + external, rss, descriptors: readdirSync("/dev/fd").length };
  appendFileSync(process.env.PROBE_FILE, `${JSON.stringify(sample)}\n`);
}, Number(process.env.PROBE_EVERY)).unref();
