/** A visit to a child that is wanted: it sends what there is to send, and listens until the child ends, asks or goes quiet. */
import type { Client } from "../../client/client.ts";
import { ConnectionError } from "../../client/errors.ts";
import type { Following } from "../../client/following/following.ts";
import { isTransient, mayHaveArrived } from "../../client/retry.ts";
import { type Cost, overrun } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isInterrupted, isTerminal, stateName } from "../../protocol/states.ts";
import type { Message, StreamResponse, Task } from "../../protocol/types.ts";
import type { ChildAnswer, Hop, HopOutcome } from "../../store/hop-records.ts";
import { scanned } from "../scan.ts";
import type { Draft } from "../state/draft.ts";
import { closeHop, concludeHop, revisit } from "../state/hops.ts";
import { account, adopt, begin, costIn, deduplicates, nameOf, search, withTerms } from "./child.ts";
import type { Line } from "./line.ts";
import { endingOf, failure, QUIET } from "./outcomes.ts";
import { askedIn, digestOf, mirror, pauseOf } from "./questions.ts";
import { bytesOf, Relay, tooMuch } from "./relay.ts";

export class Follow {
  readonly #line: Line;
  readonly #client: Client;
  readonly #quietAfter: number;
  readonly #relay: Relay;
  #source: { readonly task: Task | undefined } | undefined;
  /** Of each artifact, as far as this visit has seen it. */
  readonly #sizes = new Map<string, number>();
  #bytes = 0;

  constructor(line: Line, client: Client, quietAfter: number) {
    this.#line = line;
    this.#client = client;
    this.#quietAfter = quietAfter;
    this.#relay = new Relay(line);
  }

  /** The child as this visit last saw it. */
  get latest(): Task | undefined {
    return this.#source?.task;
  }

  async run(): Promise<void> {
    const line = this.#line;
    const { hop, signal } = line;
    const id = hop.childId ?? (await this.#recover());
    if (id === undefined) return this.#begin();
    const task = await this.#client.getTask({ id, historyLength: 0 }, { signal });
    this.#source = { task };
    const [answer] = hop.answers;
    if (answer) return this.#answer(task, answer);
    if (digestOf(task) === hop.seen?.digest) return;
    if (!isTerminal(task.status.state) && !isInterrupted(task.status.state))
      return this.#listen(this.#client.follow(id, { signal }));
    await this.#take({ task });
    await this.#conclude(task);
  }

  /** After a send whose reply was lost. An agent that recognises a repeat can simply be sent it again. */
  async #recover(): Promise<string | undefined> {
    if (this.#line.hop.sentAt === undefined) return undefined;
    const found = await search(this.#line, this.#client);
    if (typeof found === "object") return adopt(this.#line, found.id).then(() => found.id);
    if (found === "unknown" && !deduplicates(this.#client)) {
      this.#line.env.log.warn(
        this.#line.logFields,
        "A message that may have arrived is sent again, and may make a second child",
      );
    }
    return undefined;
  }

  async #begin(): Promise<void> {
    const line = this.#line;
    const { sentAt, contextId, id } = line.hop;
    await line.write(({ now }, hop) => Object.assign(hop, { sentAt: now, agentName: nameOf(this.#client) }));
    line.signal.throwIfAborted();
    line.keep(true);
    try {
      await this.#listen(begin(line, this.#client));
    } catch (error) {
      if (!line.kept) throw error;
      line.keep(false);
      const refused =
        error instanceof A2AError &&
        !isTransient(error) &&
        !["INVALID_AGENT_RESPONSE", "INTERNAL_ERROR"].includes(error.code);
      const turnedAway = (isTransient(error) || error instanceof ConnectionError) && !mayHaveArrived(error);
      if (refused || turnedAway) await line.write((_, hop) => Object.assign(hop, { sentAt }));
      // §3.4.1 lets an agent refuse a context that it did not make.
      if (!(refused && contextId === id && /context/i.test(error.message))) throw error;
      await line.write((draft, hop) => revisit(draft, Object.assign(hop, { contextId: undefined })));
    }
  }

  async #answer(task: Task, { source, messageId, parts, by }: ChildAnswer): Promise<void> {
    const line = this.#line;
    const sent = (draft: Draft, hop: Hop): void => {
      hop.answers = hop.answers.filter((other) => other.messageId !== messageId);
      hop.seen = undefined;
      if (hop.answers.length > 0) revisit(draft, hop);
    };
    const dropped = (refusal?: string): Promise<void> =>
      line.write((draft, hop) => {
        sent(draft, hop);
        revisit(draft, Object.assign(hop, { refusal }));
      });
    // With no id to go by, an answer to a pause that has passed would be taken for one to the next.
    if (isTerminal(task.status.state) || ("pause" in source && source.pause !== pauseOf(task.status))) return dropped();
    const metadata = withTerms("questionId" in source ? source : undefined, { relayedFrom: by });
    let taken = false;
    try {
      await this.#listen(
        this.#client.stream(parts, { taskId: task.id, messageId, metadata, signal: line.signal }),
        () => {
          taken = true;
          return line.write(sent);
        },
      );
    } catch (error) {
      const passing = ["UNAUTHENTICATED", "INTERNAL_ERROR", "TASK_NOT_FOUND", "INVALID_AGENT_RESPONSE"];
      if (taken || !(error instanceof A2AError) || isTransient(error) || passing.includes(error.code)) throw error;
      line.env.log.warn({ ...line.logFields, code: error.code }, "A child refused an answer");
      const isLate =
        error.code === "UNSUPPORTED_OPERATION" || error.violations.some(({ field }) => field.endsWith("questionId"));
      await dropped(isLate ? undefined : error.message.slice(0, 1000));
    }
  }

  /** With `onTaken`, it carries an answer. Then the first event is the task as it was before, and only a later one is news. */
  async #listen(following: Following, onTaken?: () => Promise<void>): Promise<void> {
    const line = this.#line;
    let quiet: NodeJS.Timeout | undefined;
    let pending = onTaken;
    const acknowledge = async (): Promise<void> => {
      const once = pending;
      pending = undefined;
      await once?.();
    };
    try {
      for await (const event of following) {
        clearTimeout(quiet);
        this.#source = following;
        if (!event.task) await acknowledge();
        else if (line.hop.childId === undefined) await adopt(line, event.task.id);
        await this.#take(event);
        if (!pending) quiet = setTimeout(() => line.hangUp(QUIET), this.#quietAfter);
      }
      clearTimeout(quiet);
      const { task, message } = await following.result();
      line.keep(false);
      await acknowledge();
      await this.#conclude(task, message);
    } catch (error) {
      if (error !== QUIET) throw error;
      await acknowledge();
    } finally {
      clearTimeout(quiet);
    }
  }

  async #take(event: StreamResponse): Promise<void> {
    const line = this.#line;
    this.#measure(event);
    await this.#relay.take(event);
    const news = event.task ?? event.statusUpdate;
    if (!news || isTerminal(news.status.state)) return;
    const cost = costIn(news);
    const movedOn = !isInterrupted(news.status.state) && line.hop.questions.length > 0;
    if (!cost && !movedOn) return;
    const seen = cost && overrun(cost, line.hop.budget) ? await this.partial() : undefined;
    await line.write((draft, hop) => {
      if (movedOn) mirror(draft, hop, []);
      this.#account(draft, hop, cost, seen);
    });
  }

  /** A stream has no end to its length, where a single response has. */
  #measure({ task, artifactUpdate }: StreamResponse): void {
    for (const { artifactId, parts } of task?.artifacts ?? (artifactUpdate ? [artifactUpdate.artifact] : [])) {
      const before = this.#sizes.get(artifactId) ?? -artifactId.length;
      const added = parts.reduce((sum, part) => sum + (part.text ? Buffer.byteLength(part.text) : bytesOf(part)), 0);
      const size = added + (artifactUpdate?.append ? Math.max(before, 0) : 0);
      this.#sizes.set(artifactId, size);
      this.#bytes += size - before;
    }
    if (this.#bytes <= this.#line.env.limits.delegateResultBytes) return;
    this.#source = undefined;
    throw tooMuch(this.#line.env, "delegateResultBytes");
  }

  async #conclude(task: Task | undefined, message?: Message): Promise<void> {
    const line = this.#line;
    const { env, owner } = line;
    const cost = task && costIn(task);
    if (task && isInterrupted(task.status.state)) {
      if (bytesOf(task.status) > env.limits.requestBytes) throw tooMuch(env, "requestBytes");
      const asked = askedIn(task.status, nameOf(this.#client));
      for (const one of asked) one.parts = await scanned(env, "outgoing", owner, one.parts);
      return line.write((draft, hop) => mirror(draft, hop, asked));
    }
    const result = await outcomeOf(line, task, message);
    await line.write((draft, hop) => {
      if (!task || isTerminal(task.status.state)) closeHop(draft, hop, task ? stateName(task.status.state) : "replied");
      this.#account(draft, hop, cost, result.task);
      concludeHop(draft, hop, { ...result, error: task && endingOf(hop, task) });
    });
  }

  #account(draft: Draft, hop: Hop, cost: Cost | undefined, task: Task | undefined): void {
    account(draft, hop, cost);
    const over = overrun(hop.cost, hop.budget);
    if (over) concludeHop(draft, hop, { task, error: failure(hop, "BUDGET_EXCEEDED", "was stopped", `${over}.`) });
  }

  /** What there is of the child, to go with an error. */
  async partial(): Promise<Task | undefined> {
    return (await outcomeOf(this.#line, this.latest).catch(() => undefined))?.task;
  }
}

/** As the parent's code will get it. */
export async function outcomeOf({ env, owner }: Line, whole: Task | undefined, last?: Message): Promise<HopOutcome> {
  const { task, message } = structuredClone({ task: whole && { ...whole, history: undefined }, message: last });
  if (bytesOf([task, message]) > env.limits.delegateResultBytes) throw tooMuch(env, "delegateResultBytes");
  for (const holder of [...(task?.artifacts ?? []), task?.status.message, message]) {
    if (holder) holder.parts = await scanned(env, "incoming", owner, holder.parts);
  }
  return { task, message };
}
