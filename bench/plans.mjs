/** The size and the targets of each measure, in the order of the report. Each has a file in `measures/`. */
export const FULL = {
  throughput: { rounds: 5, warmUpMs: 4000, connections: 64, ms: 2500, aloneMs: 500, timesInMemory: 2, timesSqlite: 10 },
  grpc: { rounds: 5, warmUpMs: 4000, connections: 64, ms: 2000, timesInMemory: 1 },
  cluster: {
    rounds: 5,
    warmUpMs: 3000,
    ms: 2500,
    connections: 64,
    events: 250,
    kills: 3,
    takeOverAtMost: 10,
    latencyAtMost: 50,
  },
  workbench: { rounds: 5, events: 50_000, frames: 240, frameAtMost: 34 },
  console: { completed: 50_000, paused: 50_000, requests: 50, atMost: 50 },
};

export const QUICK = {
  throughput: { ...FULL.throughput, rounds: 1, warmUpMs: 1000, ms: 500, aloneMs: 250 },
  grpc: { ...FULL.grpc, rounds: 1, warmUpMs: 1000, ms: 500 },
  cluster: { ...FULL.cluster, rounds: 1, warmUpMs: 500, ms: 500, events: 25, kills: 1 },
  workbench: { ...FULL.workbench, rounds: 1, frames: 60 },
  console: { ...FULL.console, completed: 500, paused: 500, requests: 5 },
};
