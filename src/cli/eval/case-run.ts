/** One run of a case: it plays the script, and checks each expectation. */
import { withTimeout } from "../../net/timeout.ts";
import type { Mask } from "../../operator/case-secrets.ts";
import { readParts } from "../../protocol/content.ts";
import { type Cost, plus, reportedCost } from "../../protocol/delegation.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { compact, quote } from "../../protocol/json.ts";
import { type Question, questionsOf } from "../../protocol/questions.ts";
import type { Result } from "../../protocol/result.ts";
import { describeError } from "../../telemetry/log.ts";
import type { CaseFile, Path } from "./case-file.ts";
import type { Case, ScriptStep, Sender } from "./case-schema.ts";
import { type Checks, runCheck } from "./checks.ts";
import type { Expectation } from "./expectation-schema.ts";
import { type Observed, unmet } from "./expectations.ts";
import type { Recorder } from "./recorder.ts";
import type { Session, Target } from "./target.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_SHOWN_ERRORS = 3;
const UNFINISHED: Result["state"][] = ["input-required", "auth-required", "working", "submitted"];
/** A local agent has no log to look in, and its errors are shown instead. */
const LOG_REFERENCE = / Its operator can find the cause in the log under the reference [\w-]+\./;

export interface Setup {
  file: CaseFile;
  target: Target;
  checks: Checks;
  mask: Mask;
}

export interface RunResult {
  /** Each starts with its file and line. Empty if the run passed. */
  failures: string[];
  /** Its model calls could not be replayed or recorded, so it says nothing about the agent. */
  isBroken: boolean;
  ms: number;
  cost: Cost;
}

export class CaseRun {
  readonly #setup: Setup;
  readonly #case: Case;
  readonly #path: Path;
  readonly #recorder: Recorder;
  readonly #stop = new AbortController();
  readonly #failures: string[] = [];
  readonly #sent: string[] = [];
  readonly #questions = new Map<string, Observed["questions"][number]>();
  /** By task. */
  readonly #costs = new Map<string, Cost>();
  /** The ids of the failed tasks that an expectation has looked at. */
  readonly #checkedFailures = new Set<string>();
  /** The step that is being played. */
  #at: Path;
  #ms = 0;

  constructor(setup: Setup, index: number, recorder: Recorder) {
    this.#setup = setup;
    this.#case = setup.file.suite.cases[index] as Case;
    this.#path = ["cases", index];
    this.#at = this.#path;
    this.#recorder = recorder;
  }

  run(): Promise<RunResult> {
    return this.#recorder.during(async () => {
      const { target, file, mask } = this.#setup;
      const timeout = this.#case.timeout ?? file.suite.timeout ?? DEFAULT_TIMEOUT_MS;
      const late = (ms: number): Error => {
        this.#ms = ms;
        return new Error(
          `The run did not end within ${formatDuration(ms)}. If it needs longer, set the case's timeout.`,
        );
      };
      const session = target.open(this.#stop.signal);
      await Promise.resolve(withTimeout(timeout, this.#stop.signal, late, () => this.#play(session))).catch(
        (error: unknown) => this.#fail(this.#at, describeError(error).message),
      );
      const errors = this.#failures.length > 0 ? (session.local?.errors() ?? []) : [];
      for (const error of errors.slice(0, MAX_SHOWN_ERRORS)) this.#fail(this.#path, `The agent logged ${error}`);
      const { fault } = this.#recorder;
      const found = fault ? [this.#located(this.#path, fault)] : this.#failures;
      const failures = mask(session.local ? found.map((failure) => failure.replace(LOG_REFERENCE, "")) : found);
      const result = { failures, isBroken: fault !== undefined, ms: this.#ms, cost: this.#cost };
      this.#stop.abort();
      await session.close();
      return result;
    });
  }

  async #play(session: Session): Promise<void> {
    const { script, expect, send, skill, metadata, caller, scopes } = this.#case;
    this.#sent.push(readParts(send).text);
    session.local?.announce(script);
    let result = await this.#timed(() => session.send(send, compact({ skill, metadata, caller, scopes })));
    for (const [index, step] of script.entries()) {
      this.#at = [...this.#path, "script", index];
      const before = result;
      session.local?.announce(script.slice(index));
      result = await ("expect" in step
        ? this.#expect(session, before, step.expect, [...this.#at, "expect"])
        : this.#timed(() => this.#act(session, before, step, script.slice(index + 1))));
    }
    this.#at = this.#path;
    const lastStep = script.at(-1);
    const lastCheck = lastStep && "expect" in lastStep ? lastStep.expect : undefined;
    // What follows the last expectation must at least not fail.
    if (expect || !lastCheck) result = await this.#expect(session, result, expect ?? {}, [...this.#path, "expect"]);
    // Otherwise a task that stopped halfway would pass every rule that only forbids something.
    const { state, status, questions } = expect ?? lastCheck ?? {};
    const isAsking = openQuestions(result).length > 0;
    if (!(state ?? status ?? (isAsking && questions)) && UNFINISHED.includes(result.state)) {
      const fix = `Go on in the script, or expect state: ${result.state}.`;
      this.#fail([...this.#path, "expect"], `The task has not ended. ${fix} ${stateOf(result)}`);
    }
  }

  async #act(
    session: Session,
    last: Result,
    step: Exclude<ScriptStep, { expect: unknown }>,
    following: ScriptStep[],
  ): Promise<Result> {
    const local = session.local as NonNullable<Session["local"]>;
    if ("wait" in step) return session.wait(last, step.wait);
    if ("cancel" in step) return session.cancel(last, step.cancel);
    if ("correct" in step) {
      this.#sent.push(readParts(step.correct).text);
      const result = await local.correct(last, step);
      if (result) return result;
      const call = step.read === undefined ? "a call" : `call ${step.read}`;
      throw new Error(`The task did not come to ${call} of task.messages(). ${stateOf(await session.settle(last))}`);
    }
    if ("event" in step) {
      const result = await local.sendEvent(last, step.event, step.data, following);
      if (result) return result;
      throw new Error(`No task waits for the event ${quote(step.event)}. ${stateOf(await session.settle(last))}`);
    }
    const task = this.#observe(await session.settle(last));
    session.local?.announce(following);
    if ("send" in step) {
      // Later expectations look only at the new task.
      if (task.state === "failed" && !this.#checkedFailures.has(task.id))
        throw new Error(
          `The task before this message has failed. If that is intended, expect state: failed first. ${stateOf(task)}`,
        );
      const { send, skill, metadata, caller = this.#case.caller } = step;
      const { scopes = caller === this.#case.caller ? this.#case.scopes : undefined } = step;
      this.#sent.push(readParts(send).text);
      return session.send(send, compact({ contextId: task.contextId || undefined, skill, metadata, caller, scopes }));
    }
    const open = openQuestions(task);
    if (open.length === 0) throw new Error(`There is no question to answer. ${stateOf(task)}`);
    if ("credential" in step) return local.provideCredential(task, step.credential);
    const { answer, to, caller, scopes } = step;
    const question = open.find(
      ({ name, parts }) => to === undefined || name === to || readParts(parts).text.includes(to),
    );
    if (!question) throw new Error(`No open question has the name or the words ${quote(to ?? "")}. ${stateOf(task)}`);
    this.#sent.push(readParts(answer).text);
    const metadata = question.id === undefined ? undefined : { questionId: question.id };
    const sender: Sender = { caller, scopes };
    return session.send(answer, compact({ taskId: task.id, contextId: task.contextId, metadata, ...sender }));
  }

  async #expect(session: Session, last: Result, expect: Expectation, path: Path): Promise<Result> {
    const { checks, mask } = this.#setup;
    // A case that expects `working` looks at the task before the clock jumps.
    const result = expect.state?.includes("working") ? last : await this.#timed(() => session.settle(last));
    if (result.state === "failed") this.#checkedFailures.add(result.id);
    const chain = await session.local?.activity();
    const observed = { result, questions: [...this.#questions.values()], cost: this.#cost, ms: this.#ms, chain };
    for (const [field, message] of await unmet(expect, observed, mask)) this.#fail([...path, field], message);
    for (const [index, { use, with: options }] of (expect.checks ?? []).entries()) {
      if (this.#recorder.fault) break;
      this.#at = [...path, "checks", index];
      const failure = await runCheck(checks, use, {
        ...structuredClone({ ...observed, name: this.#case.name, sent: this.#sent, options }),
        signal: this.#stop.signal,
        recorded: (prompt, call) => this.#recorder.forCheck(prompt, call),
      });
      if (failure) this.#fail(this.#at, failure);
    }
    return result;
  }

  /** The time of checks is not the agent's, and is not counted. */
  async #timed(work: () => Promise<Result>): Promise<Result> {
    this.#stop.signal.throwIfAborted();
    const start = performance.now();
    const result = await work();
    this.#ms += performance.now() - start;
    return this.#observe(result);
  }

  #observe(result: Result): Result {
    const { id, task, message } = result;
    const cost = reportedCost((task ?? message)?.metadata) ?? reportedCost(task?.status.message?.metadata);
    if (cost) this.#costs.set(id, cost);
    for (const question of openQuestions(result)) {
      // An agent that gives no ids has asked anew if it has been sent something since.
      const key = `${id} ${question.id ?? this.#sent.length}`;
      if (!this.#questions.has(key))
        this.#questions.set(key, { name: question.name, text: readParts(question.parts).text });
    }
    return result;
  }

  get #cost(): Cost {
    return [...this.#costs.values()].reduce(plus, {});
  }

  #fail(path: Path, message: string): void {
    this.#failures.push(this.#located(path, message));
  }

  #located(path: Path, message: string): string {
    const { file } = this.#setup;
    return `${file.path}:${file.lineOf(path)}: ${message}`;
  }
}

function openQuestions({ state, task }: Result): Question[] {
  return task && (state === "input-required" || state === "auth-required") ? questionsOf(task.status) : [];
}

function stateOf({ state, status }: Result): string {
  return `The state is ${state}${status && `: ${status}`}`;
}
