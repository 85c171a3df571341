/** Tells the benchmark where this server listens, reports its memory on request, and never outlives it. */
export function reportToParent(url, consoleUrl) {
  process.on("disconnect", () => process.exit());
  process.on("message", () => {
    globalThis.gc();
    process.send(process.memoryUsage());
  });
  process.send({ url, consoleUrl });
}
