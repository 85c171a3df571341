/** Matches the calls that a running graph makes with the calls in the journal. A node that runs again gets the recorded results. */
import type { Call, Job } from "./calls.ts";

type Outcome = { result: string } | { error: unknown };

/** A node's wait for a call. */
interface Request {
  job: Job;
  settle(outcome: Outcome): void;
  /** Set once the call is in the journal. */
  entry?: Entry;
}

export interface Entry {
  call: Call;
  outcome?: Outcome;
  /** The request that has taken this entry, since the graph last started. */
  request?: Request;
}

export class CallLog {
  /** How many calls have ended. */
  ended = 0;
  readonly waiting: Set<Request> = new Set();
  readonly #byNode = new Map<string, Entry[]>();
  /** The nodes that have made calls side by side. */
  readonly #parallel = new Set<string>();

  /** The calls that wait, and that the journal does not have yet. */
  get fresh(): Call[] {
    return [...this.waiting].flatMap(({ job, entry }) => (entry ? [] : job.call));
  }

  submit(job: Job): Promise<string> {
    return new Promise((resolve, reject) => {
      const settle = (outcome: Outcome): void => {
        this.waiting.delete(request);
        if ("result" in outcome) resolve(outcome.result);
        else reject(outcome.error);
      };
      const request: Request = { job, settle };
      this.waiting.add(request);
      const entry = this.#match(job.call);
      if (entry) attach(entry, request);
    });
  }

  /** For a call that is now in the journal. */
  add(call: Call): Entry {
    const entry: Entry = { call };
    const others = this.#byNode.get(call.node) ?? [];
    if (others.some(({ outcome }) => !outcome)) this.#parallel.add(call.node);
    this.#byNode.set(call.node, [...others, entry]);
    const request = [...this.waiting].find(
      ({ job, entry: taken }) => !taken && job.call.node === call.node && job.call.fingerprint === call.fingerprint,
    );
    if (request) attach(entry, request);
    return entry;
  }

  settle(entry: Entry, outcome: Outcome): void {
    this.ended++;
    entry.outcome = outcome;
    entry.request?.settle(outcome);
  }

  /** The node will make this call anew. */
  remove(entry: Entry): void {
    const { node } = entry.call;
    this.#byNode.set(node, this.#byNode.get(node)?.filter((other) => other !== entry) ?? []);
  }

  /** A node's `retryPolicy` runs it again. It gets new answers from its models, but no finished tool runs twice. */
  nodeStarted(node: string): void {
    for (const entry of this.#byNode.get(node) ?? [])
      if (entry.call.kind === "tool" && entry.outcome && "result" in entry.outcome) entry.request = undefined;
  }

  graphStarted(): void {
    this.waiting.clear();
    for (const entry of [...this.#byNode.values()].flat()) entry.request = undefined;
  }

  #match({ node, kind, name, fingerprint }: Call): Entry | undefined {
    const free = this.#byNode.get(node)?.filter(({ call, request }) => !request && call.kind === kind) ?? [];
    const same = free.find(({ call }) => call.fingerprint === fingerprint);
    if (same || kind === "tool" || this.#parallel.has(node)) return same;
    // A prompt may have the time in it. Calls that came one after the other are then known by their order.
    return free[0]?.call.name === name ? free[0] : undefined;
  }
}

function attach(entry: Entry, request: Request): void {
  entry.request = request;
  request.entry = entry;
  if (entry.outcome) request.settle(entry.outcome);
}
