import { Session } from "node:inspector/promises";

/** Tells the benchmark where this server listens, answers its questions, and never outlives it. */
export function reportToParent(addresses, close) {
  const inspector = new Session();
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
    async startProfile() {
      inspector.connect();
      await inspector.post("Profiler.enable");
      return inspector.post("Profiler.start");
    },
    async close() {
      await close();
      return "closed";
    },
    stopProfile: async () => (await inspector.post("Profiler.stop")).profile,
  };
  process.on("disconnect", () => process.exit());
  process.on("message", async (question) => process.send(await answers[question]()));
  process.send(addresses);
}
