/** Tells the benchmark where this server listens, answers its questions, and never outlives it. */
export function reportToParent(addresses) {
  const answers = {
    /** Of all threads, in the kernel too. */
    cpuMs() {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1000;
    },
    async memory() {
      // What a finalizer holds goes only in a later collection.
      for (let pass = 0; pass < 3; pass++) await new Promise((resolve) => setImmediate(resolve, globalThis.gc()));
      return process.memoryUsage();
    },
  };
  process.on("disconnect", () => process.exit());
  process.on("message", async (question) => process.send(await answers[question]()));
  process.send(addresses);
}
