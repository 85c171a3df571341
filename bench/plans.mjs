const STORES = { completed: 3000, sizes: [10_000, 100_000] };
const SMALL_STORES = { completed: 300, sizes: [500, 1500] };

/** The size and the targets of each measure, in the order of the report. Each has a file in `measures/`. */
export const FULL = {
  throughput: {
    rounds: 5,
    warmUpMs: 4000,
    connections: 64,
    ms: 2000,
    aloneMs: 500,
    steps: 10,
    timesInMemory: 1.5,
    timesRestate: 1.3,
    timesRestateWithSteps: 2,
  },
  postgres: {
    rounds: 5,
    warmUpMs: 4000,
    ms: 2500,
    cases: [
      { steps: 0, connections: 64, timesDbos: 1.2 },
      { steps: 10, connections: 64, timesDbos: 3 },
      { steps: 10, connections: 1, timesDbos: 1 },
    ],
  },
  profile: { warmUpMs: 6000, connections: 64, ms: 10_000 },
  grpc: { rounds: 5, warmUpMs: 4000, connections: 64, ms: 2000, timesInMemory: 1 },
  chunks: { rounds: 3, sizes: [5000, 50_000, 500_000], bytes: 40, timesFaster: 50, linearWithin: 1.2, writtenUnder: 5 },
  latency: { warmUp: 50, chunks: 250, medianUnder: 5 },
  subscriptions: { warmUp: 1000, count: 10_000, eachUnder: 16, leftUnder: 0.2 },
  stalled: { subscribers: 4, chunks: 25_000, bytes: 4000, moreUnder: 32 },
  paused: { stores: STORES, rounds: 5, memoryUnder: 20, startUnder: 1000 },
  listing: { stores: STORES, rounds: 5, calls: 30, slowerAtMost: 2 },
  steps: { rounds: 5, sizes: [1000, 10_000], timesAtMost: 12 },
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
  throughput: { ...FULL.throughput, rounds: 1, warmUpMs: 500, ms: 500, aloneMs: 250 },
  postgres: { ...FULL.postgres, rounds: 1, warmUpMs: 250, ms: 500 },
  profile: { ...FULL.profile, warmUpMs: 500, ms: 500 },
  grpc: { ...FULL.grpc, rounds: 1, warmUpMs: 1000, ms: 500 },
  chunks: { ...FULL.chunks, rounds: 1, sizes: [500, 5000, 20_000] },
  latency: { ...FULL.latency, warmUp: 10, chunks: 25 },
  subscriptions: { ...FULL.subscriptions, warmUp: 100, count: 500, leftUnder: 2 },
  stalled: { ...FULL.stalled, chunks: 2500 },
  paused: { ...FULL.paused, stores: SMALL_STORES, rounds: 1 },
  listing: { ...FULL.listing, stores: SMALL_STORES, rounds: 1, calls: 5 },
  steps: { ...FULL.steps, rounds: 1, sizes: [100, 1000] },
  cluster: { ...FULL.cluster, rounds: 1, warmUpMs: 500, ms: 500, events: 25, kills: 1 },
  workbench: { ...FULL.workbench, rounds: 1, frames: 60 },
  console: { ...FULL.console, completed: 500, paused: 500, requests: 5 },
};
