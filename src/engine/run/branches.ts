/**
 * Follows the agent's code through its awaits, to tell whether timing could change the order of two calls.
 *
 * A run resumes the code inside a window: one callback of the event loop, and the microtasks that follow it. What runs
 * in a window runs in the same order on every replay. Code that runs at any other time was woken by I/O or a timer.
 * V8's promise hooks tell which earlier code such a continuation descends from.
 */
import v8 from "node:v8";
import { isAgentsCode } from "./callers.ts";

/** Code that runs without a break for I/O. Calls within one burst have a fixed order. */
export interface Burst {
  /** How many results the code must have been given before this burst can run. */
  earliest: number;
  /** It was started by I/O or a timer, and not by the run. */
  outside: boolean;
  /** The latest code that it waited for. */
  cause?: Moment;
  /** Set while an outside burst has run only Node's own code: the `seq` at which the agent's code began to wait. */
  waitingSince?: number;
}

interface Moment {
  burst: Burst;
  /** Orders all moments of this process. */
  seq: number;
}

/** A call or an await, in the tree of continuations that led to it. */
export interface Site extends Moment {
  owner: Branches;
  parent?: Site;
  depth: number;
  /** The number of the microtask queue drain in which it was made. */
  drain: number;
  awaited?: Tracked;
  /** Some await that led to it was for I/O or a timer. */
  afterIo: boolean;
}

const CREATED = Symbol("errand.created");
const SETTLED = Symbol("errand.settled");
type Tracked = Promise<unknown> & { [CREATED]?: Site; [SETTLED]?: Site };

/** A longer chain of awaits is flattened, so that a long loop keeps no growing list. */
const MAX_DEPTH = 1000;

/** Where the running code is, if it is an agent's and outside its steps. */
let current: Site | undefined;
/** Code that runs in this window between two continuations, as with `queueMicrotask`, is the agent's too. */
let openWindow: Site | undefined;
let seq = 0;
let drain = 0;
let drainIsEnding = false;

function below(site: Site): Site {
  const parent = site.depth < MAX_DEPTH ? site : (site.parent ?? site);
  const { owner, burst, afterIo } = site;
  return { owner, burst, seq: ++seq, parent, depth: parent.depth + 1, drain, awaited: undefined, afterIo };
}

/** A tick that is queued from a microtask runs when the microtask queue is empty. */
function endDrainSoon(): void {
  if (drainIsEnding) return;
  drainIsEnding = true;
  process.nextTick(() => {
    drainIsEnding = false;
    drain++;
  });
}

const HOOKS = {
  init(promise: Tracked, awaited: Tracked | undefined): void {
    if (!current) return;
    detectAgentCode(current, HOOKS.init);
    const site = below(current);
    site.awaited = awaited;
    promise[CREATED] = site;
    if (awaited && awaited[CREATED]?.owner !== site.owner) site.owner.foreignAwaits.add(site);
  },
  before(promise: Tracked): void {
    const site = promise[CREATED];
    current = site?.owner.continueFrom(site);
  },
  after(): void {
    current = openWindow;
  },
  settled(promise: Tracked): void {
    if (!current) return;
    detectAgentCode(current, HOOKS.settled);
    // The promise may be frozen by now, and a hook must not throw.
    if (Object.isExtensible(promise)) promise[SETTLED] = below(current);
  },
};

/** Node's own functions, such as `fetch`, wait for several things at once. Only the agent's branches count as a race. */
function detectAgentCode({ owner, burst }: Site, hook: (...given: never[]) => void): void {
  if (burst.waitingSince !== undefined && isAgentsCode(hook)) owner.wake(burst);
}

let tracking = 0;
let stopHooks: (() => void) | undefined;

function startHooks(): void {
  try {
    stopHooks = v8.promiseHooks.createHook(HOOKS) as () => void;
  } catch {
    // Bun and Deno have no promise hooks. There every call outside a window counts as a burst of its own.
  }
}

/** Runs Errand's own work from within the agent's code, so that its promises do not count as the agent's. */
export function untracked<Result>(work: () => Result): Result {
  const before = current;
  current = undefined;
  try {
    return work();
  } finally {
    current = before;
  }
}

/** The branches of one run. */
export class Branches {
  /** Awaits of promises that were not made by this run, such as a connection that tasks share. */
  readonly foreignAwaits = new Set<Site>();
  /** A branch continued after I/O while another had advanced, so they may have filled a queue in either order. */
  #raced = false;
  /** When the code last called an operation, or went on from I/O. */
  #movedAt = 0;
  #window: Site | undefined;
  /** The root of the latest outside burst. */
  #outside: Site | undefined;
  /** The hooks slow down every promise in the process, so they are on only from the first window to the last. */
  #state: "new" | "tracking" | "closed" = "new";

  /** Opens a window and calls `resume`, which starts the code or settles a promise that it awaits. */
  openWindow(burst: Burst, resume: () => void): void {
    if (this.#state === "new" && tracking++ === 0) startHooks();
    this.#state = "tracking";
    drain++;
    this.#window = this.#root(burst);
    openWindow = this.#window;
    current = this.#window;
    resume();
  }

  closeWindow(): void {
    if (!this.#window) return;
    drain++;
    if (openWindow === this.#window) [openWindow, current] = [undefined, undefined];
    this.#window = undefined;
  }

  /** The site of the calling code. */
  here(): Site {
    if (current?.owner === this) return below(current);
    if (this.#window) return below(this.#window);
    // A callback, which the hooks do not see.
    return below(this.#outside?.drain === drain ? this.#outside : this.#beginOutside({ earliest: 0, outside: true }));
  }

  /** Like `here`, for a call of an operation. */
  call(): Site {
    const site = this.here();
    this.wake(site.burst);
    this.#movedAt = site.seq;
    return site;
  }

  /** Whether timing may have decided what the code at `site` works on. */
  isRaced(site: Site): boolean {
    return this.#raced && site.afterIo;
  }

  /** Records that the agent's own code runs in this burst. */
  wake(burst: Burst): void {
    if (burst.waitingSince === undefined) return;
    this.#raced ||= burst.waitingSince < this.#movedAt;
    burst.waitingSince = undefined;
    this.#movedAt = seq;
  }

  /** The site at which the code goes on after the await at `site`. */
  continueFrom(site: Site): Site | undefined {
    const settled = site.awaited?.[SETTLED];
    const settler = settled?.owner === this ? settled : undefined;
    site.awaited = undefined;
    this.foreignAwaits.delete(site);
    if (this.#state === "closed") return undefined;
    const window = this.#window;
    if (window) {
      const next = site.burst === window.burst ? site : below(settler?.burst === window.burst ? settler : window);
      next.afterIo = site.afterIo || settler?.afterIo === true;
      return next;
    }
    if (site.drain === drain) return site;
    const cause = settler && settler.seq > site.seq ? settler : site;
    const since = ({ burst, seq }: Site): number => burst.waitingSince ?? seq;
    return this.#beginOutside({
      earliest: Math.max(site.burst.earliest, settler?.burst.earliest ?? 0),
      outside: true,
      cause: { burst: cause.burst, seq: cause.seq },
      waitingSince: Math.max(since(site), since(settler ?? site)),
    });
  }

  close(): void {
    const wasTracking = this.#state === "tracking";
    this.#state = "closed";
    this.closeWindow();
    if (!wasTracking || --tracking > 0) return;
    stopHooks?.();
    current = undefined;
  }

  #beginOutside(burst: Burst): Site {
    endDrainSoon();
    this.#outside = this.#root(burst);
    return this.#outside;
  }

  #root(burst: Burst): Site {
    const afterIo = burst.outside;
    return { owner: this, burst, seq: ++seq, parent: undefined, depth: 0, drain, awaited: undefined, afterIo };
  }
}

/** Whether the code at `later` began its wait for I/O only after the call at `earlier`, in the same branch. */
export function descendsFrom(later: Site, earlier: Site): boolean {
  for (let { cause } = later.burst; cause && cause.seq > earlier.seq; cause = cause.burst.cause) {
    if (cause.burst === earlier.burst) return true;
  }
  return false;
}

/**
 * Whether the branch of `site` was started before that of `other`, where both come from one continuation. Unlike the
 * order of their calls, this stays the same when an await is added to one branch.
 */
export function startedBefore(site: Site, other: Site): boolean | undefined {
  let [a, b]: (Site | undefined)[] = [site, other];
  while (a && b && a.parent !== b.parent) {
    if (a.depth >= b.depth) a = a.parent;
    else b = b.parent;
  }
  return a?.parent && b ? a.seq < b.seq : undefined;
}
