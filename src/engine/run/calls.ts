/**
 * Matches each call to an operation. Calls of one kind and name are told apart by their input or content, and alike
 * calls by their order. If timing or changed code may have changed that order, the call is marked as in doubt.
 */
import type { Json } from "../../protocol/json.ts";
import type { CallRecord } from "../records/journal.ts";
import { descendsFrom, type Site, startedBefore } from "./branches.ts";
import type { OperationContent } from "./content.ts";
import type { History } from "./history.ts";
import { groupId, hasMoved, KeyClaims, type Request } from "./key-claims.ts";
import { readKey } from "./keys.ts";

export interface Call extends Request {
  key: string;
  /** The call's record in the journal when the run began. */
  logged: CallRecord | undefined;
  site: Site;
  /** What this run would log. */
  record: CallRecord & { position: number };
  /** Why it may have swapped places with an alike call since an earlier run. */
  doubt?: "timing" | "code";
  /** For an unexpected call: what the code passed, which a hold shows to the operator. */
  given?: { input?: Json; content?: OperationContent };
}

/** Alike calls, which only their order tells apart. */
interface Group {
  /** How many of them the journal has, and how many of this run's have no result yet. */
  logged: number;
  open: number;
  last?: Call;
  /** An operator has said that their order is as recorded, or does not matter. */
  trusted?: true;
}

/** Used as the digest when an operator accepts a group's order. */
export const ANY_ORDER = "any order";

export class Calls {
  /** The calls that no earlier run made at this point. Before the replay has caught up, they are a sign of changed code. */
  readonly unexpected: Call[] = [];
  /** The first call that is in doubt. */
  doubted: Call | undefined;
  /** A replay has matched a call by order, so an earlier run may have given its key to an alike call. */
  matchedByOrder = false;
  readonly #history: History;
  readonly #isReplay: boolean;
  readonly #keys: KeyClaims;
  readonly #groups = new Map<string, Group>();
  /** Operations that have begun, and whose calls the journal lacks. */
  readonly #unlogged = new Set<Call>();

  /** In a replay, an earlier run may have begun a step and logged nothing of it. */
  constructor(history: History, openWaits: readonly string[], isReplay: boolean) {
    this.#history = history;
    this.#isReplay = isReplay;
    this.#keys = new KeyClaims(history, openWaits);
    for (const [key, { accepted }] of history.calls) {
      const group = this.#loggedGroupOf(key);
      group.logged++;
      if (accepted === ANY_ORDER) group.trusted = true;
    }
  }

  /** How many operations of earlier runs the code has not called. */
  get unclaimed(): number {
    return this.#keys.unclaimed;
  }

  /** `position` is how many results the code has been given. */
  identify(request: Request, site: Site, position: number): Call {
    const { kind, name, digest } = request;
    const { key, input, isKnown } = this.#keys.claim(request, position);
    const logged = this.#history.calls.get(key);
    const record: Call["record"] = site.burst.outside ? { position, earliest: site.burst.earliest } : { position };
    const call: Call = { kind, name, input, digest, key, logged, site, record, doubt: undefined };
    if (request.input === undefined && isRaced(call)) record.raced = true;
    const moved = hasMoved(logged, position);
    if (position <= this.#history.results.length) {
      if (moved || !isKnown) this.unexpected.push(call);
      this.matchedByOrder ||= this.#isReplay;
    }

    const group = this.#groupOf(call);
    const { last } = group;
    if (group.trusted) return call;
    if (logged?.unordered) call.doubt = "timing";
    else if (last) this.#compare(call, last);
    const lastMoved = last && hasMoved(last.logged, last.record.position);
    if ((last || group.logged > 1) && (moved || lastMoved)) call.doubt ??= "code";
    if (call.doubt) this.doubted ??= call;
    group.last = call;
    return call;
  }

  /** For a logged call that the code has not made: whether it may have swapped keys with an alike call. */
  mayHaveShifted(key: string): boolean {
    const { logged, trusted } = this.#loggedGroupOf(key);
    return !trusted && (logged > 1 || this.#keys.mayBeMisplaced(key));
  }

  /** For a call that has begun: whether a replay that knew nothing of this call could give its idempotency key to another. */
  couldBeMistaken(call: Call): boolean {
    return call.record.earliest !== undefined || this.#groupOf(call).open > 1;
  }

  begin(call: Call): void {
    this.#groupOf(call).open++;
    // New code may make an unfinished call later than the old code did.
    if (call.record.position > (call.logged?.position ?? -1)) this.#unlogged.add(call);
  }

  /** Call it when the result is in the journal. */
  close(call: Call): void {
    this.#groupOf(call).open--;
  }

  /** The part of the call's record that the journal lacks. The caller must write it. */
  takeRecord(call: Call): CallRecord | undefined {
    const record = this.#unlogged.delete(call) ? call.record : undefined;
    // The race may have begun only while the step ran.
    return isRaced(call) ? { ...record, raced: true } : record;
  }

  /** Like `takeRecord`, for all the operations that have begun. */
  takeRecords(): Record<string, CallRecord> | undefined {
    if (this.#unlogged.size === 0) return undefined;
    const records = Object.fromEntries([...this.#unlogged].map(({ key, record }) => [key, record]));
    this.#unlogged.clear();
    return records;
  }

  #compare(call: Call, before: Call): void {
    const { logged, record, site } = call;
    const together = site.burst === before.site.burst;
    const earliest = Math.max(site.burst.earliest, logged?.earliest ?? logged?.position ?? 0);
    const latest = before.logged?.position ?? before.record.position;
    if (together) {
      record.startedFirst = startedBefore(site, before.site);
      const was = logged?.startedFirst;
      if (was !== undefined && was !== (record.startedFirst ?? was)) call.doubt = "code";
    }
    const raced = record.raced ?? before.logged?.raced;
    if (!raced && (earliest > latest || descendsFrom(site, before.site))) return;
    if (!raced && together) {
      // Calls of one burst are logged together, so the earlier run made this call in a different burst.
      if (before.logged?.position !== undefined && logged?.position === undefined) call.doubt = "timing";
      return;
    }
    record.unordered = true;
    if (this.#isReplay && before.record.position <= this.#history.results.length) call.doubt = "timing";
  }

  #loggedGroupOf(key: string): Group {
    return this.#groupOf({ ...readKey(key), digest: this.#history.calls.get(key)?.digest });
  }

  #groupOf(request: Request): Group {
    const id = groupId(request);
    const group = this.#groups.get(id) ?? { logged: 0, open: 0 };
    this.#groups.set(id, group);
    return group;
  }
}

function isRaced({ kind, input, site }: Call): boolean {
  return kind === "step" && input === undefined && site.owner.isRaced(site);
}

/** Whether the call differs from what the journal has for its operation. */
export function hasChanged({ digest, logged }: Pick<Call, "digest" | "logged">): boolean {
  return logged?.digest !== undefined && digest !== logged.digest && digest !== logged.accepted;
}
