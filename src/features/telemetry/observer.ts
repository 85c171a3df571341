/** Turns what was committed into log lines, spans and counts. Only the process that wrote a change reports it. */

import type { Feature } from "../../engine/feature.ts";
import type { Observation } from "../../engine/observations.ts";
import type { Child } from "../../engine/records/child.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Question, Timer } from "../../engine/records/wait.ts";
import { isQuestion } from "../../engine/records/wait.ts";
import { describeKey } from "../../engine/run/keys.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { outcomeOf, textIn } from "../../engine/transitions/audit.ts";
import type { Cost } from "../../protocol/delegation.ts";
import { isTerminal, stateName } from "../../protocol/states.ts";
import type { Part } from "../../protocol/types.ts";
import { idsOf, spanAttributesOf, type Telemetry } from "../../telemetry/telemetry.ts";
import { contextIn, spanIdFor } from "../../telemetry/trace-context.ts";
import type { Attributes } from "../../telemetry/tracing.ts";
import { costOf } from "../budgets/costs.ts";
import { withLinksHidden } from "../credentials/links.ts";

const MAX_TEXT_LENGTH = 2000;

export class TelemetryObserver implements Feature {
  readonly #telemetry: Telemetry;

  constructor(telemetry: Telemetry) {
    this.#telemetry = telemetry;
  }

  afterCommit(tx: Transaction): void {
    for (const observation of tx.observations) this.#report(observation, tx);
  }

  #report(observation: Observation, tx: Transaction): void {
    const { log, metrics } = this.#telemetry;
    const { task } = tx;
    const { agent, skill } = task;
    if (observation.kind === "accepted") {
      metrics?.tasksStarted.inc({ agent, skill });
      const { tenant, subject } = task.caller;
      log.info(
        fieldsOf(task, { skill, tenant, caller: subject, text: this.#content(observation.message.parts) }),
        "A task was accepted",
      );
    } else if (observation.kind === "moved") {
      this.#moved(observation, tx);
    } else if (observation.kind === "asked") {
      metrics?.questions.inc({ agent, kind: observation.question.kind });
    } else if (observation.kind === "waited") {
      if (observation.wait.kind === "timer") this.#slept(observation.key, observation.wait, tx);
      else if (isQuestion(observation.wait)) this.#questionClosed(observation.wait, tx);
    } else if (observation.kind === "delivered") {
      const { artifactId, name, bytes, sha256 } = observation;
      metrics?.artifactBytes.observe({ agent }, bytes);
      log.info(fieldsOf(task, { artifactId, name, bytes, sha256 }), "An artifact was delivered");
    } else if (observation.kind === "spent" || observation.kind === "paid") {
      const counter = observation.kind === "spent" ? metrics?.cost : metrics?.remoteCost;
      for (const [unit, amount] of Object.entries(observation.cost)) counter?.inc({ agent, skill, unit }, amount);
    } else if (observation.kind === "childClosed") {
      this.#childClosed(observation.child, tx);
    }
  }

  #moved({ from, since, to, quoted }: Observation & { kind: "moved" }, { task, now }: Transaction): void {
    const { log, metrics, tracer } = this.#telemetry;
    const { agent, skill, createdAt, chain, status } = task;
    const state = stateName(to);
    const parts = status.state === to ? status.message?.parts : undefined;
    // Errand's or the agent's own reason for a failure is logged. Any other status message is content.
    const reason = (): string | undefined => (quoted ? this.#content(parts) : textOf(parts));
    const details =
      to === "TASK_STATE_FAILED" ? { code: codeIn(status), reason: reason() } : { text: this.#content(parts) };
    log.info(
      fieldsOf(task, { from: stateName(from), state, afterMs: now - since, ...details }),
      `The task is ${state}`,
    );
    metrics?.stateSeconds.observe({ agent, state: stateName(from) }, seconds(since, now));
    if (!isTerminal(to)) return;
    metrics?.tasksEnded.inc({ agent, skill, outcome: state });
    metrics?.taskSeconds.observe({ agent, skill }, seconds(createdAt, now));
    if (!tracer || !chain?.traceparent) return;
    const parent = { traceparent: chain.traceparent, tracestate: chain.tracestate };
    const attributes = { ...spanAttributesOf(task), "a2a.task.state": state, ...costAttributes(costOf(task)) };
    const error = to === "TASK_STATE_FAILED" ? codeIn(status) : undefined;
    tracer
      .start(`task ${agent}`, { parent, spanId: spanIdFor(task.id), at: createdAt, attributes })
      .end({ at: now, error });
  }

  #questionClosed(question: Question, { task, now }: Transaction): void {
    const { kind, name, shownAt, settledAt, answer } = question;
    if (shownAt === undefined) return;
    const at = settledAt ?? now;
    const outcome = outcomeOf(question, at);
    const { log, metrics, tracer } = this.#telemetry;
    metrics?.questionSeconds.observe({ agent: task.agent, kind, outcome }, seconds(shownAt, at));
    const about = { question: name, kind, outcome, by: answer?.by.subject, afterMs: at - shownAt };
    const text = kind === "auth" ? undefined : this.#content(answer?.message.parts);
    log.info(fieldsOf(task, { text, ...about }), "A question was closed");
    const attributes = { ...spanAttributesOf(task), "errand.outcome": outcome };
    tracer?.start(`${kind} ${JSON.stringify(name)}`, { parent: contextIn(task), at: shownAt, attributes }).end({ at });
  }

  #slept(key: string, { since, settledAt, attempts }: Timer, { task, now }: Transaction): void {
    // The wait between a step's attempts shows as the gap between their spans.
    if (attempts !== undefined) return;
    const start = { parent: contextIn(task), at: since, attributes: spanAttributesOf(task) };
    this.#telemetry.tracer?.start(describeKey(key), start).end({ at: settledAt ?? now });
  }

  #childClosed(
    { id, name, openedAt, taskId: childId, closed, cost, outcome }: Child,
    { task, now }: Transaction,
  ): void {
    const { log, tracer } = this.#telemetry;
    log.info(
      fieldsOf(task, { delegate: name, childId, outcome: closed, cost, afterMs: now - openedAt }),
      "A delegation has ended",
    );
    const attributes = {
      ...spanAttributesOf(task),
      "errand.child.id": childId,
      "errand.outcome": closed,
      ...costAttributes(cost),
    };
    const start = { parent: contextIn(task), kind: "client" as const, spanId: spanIdFor(id), at: openedAt, attributes };
    const neverBegan = closed === "none" && outcome?.error?.code !== "WITHDRAWN" ? outcome?.error?.code : undefined;
    const error = closed === "failed" || closed === "lost" ? closed.toUpperCase() : neverBegan;
    tracer?.start(`delegate ${JSON.stringify(name)}`, start).end({ at: now, error });
  }

  #content(parts: Part[] | undefined): string | undefined {
    return this.#telemetry.captureContent && parts ? textOf(parts) : undefined;
  }
}

function fieldsOf(task: TaskRecord, fields: object): object {
  return Object.assign(idsOf(task), fields);
}

function textOf(parts: Part[] = []): string {
  return withLinksHidden(textIn(parts)).slice(0, MAX_TEXT_LENGTH);
}

/** An executor sets its own metadata, so a value that does not look like a code may be content. */
function codeIn({ message }: TaskRecord["status"]): string {
  const code = message?.metadata?.code;
  return typeof code === "string" && /^[\w.-]{1,64}$/.test(code) ? code : "FAILED";
}

/** Never negative, although another replica's clock may be behind. */
function seconds(from: number, to: number): number {
  return Math.max(0, to - from) / 1000;
}

function costAttributes(cost: Cost = {}): Attributes {
  return Object.fromEntries(
    Object.entries(cost).map(([unit, amount]) => [`errand.cost.${unit.toLowerCase()}`, amount]),
  );
}
