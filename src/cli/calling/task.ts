import { withLastWords } from "../../client/lenient/last-words.ts";
import { describeCost } from "../../protocol/cost.ts";
import { compact } from "../../protocol/json.ts";
import { printableLine } from "../../protocol/printable.ts";
import { renderMessage, renderParts } from "../../protocol/rendering.ts";
import { resultOfTask } from "../../protocol/result.ts";
import { isInterrupted, isTerminal, stateName } from "../../protocol/states.ts";
import type { Task } from "../../protocol/types.ts";
import { EXIT, exitCodeOfState } from "../exit-codes.ts";
import type { CancelFlags, GetFlags, WatchFlags } from "./flags.ts";
import { follow } from "./follow.ts";
import { conclude, describeFile, noteIfEmpty, prepareToSave, saveIfAsked } from "./outcome.ts";
import { Printer } from "./printer.ts";
import { renderQuestions } from "./questions.ts";
import { inSession, type Session } from "./session.ts";

export function get(agent: string, id: string, flags: GetFlags): Promise<number> {
  return inSession(agent, flags, async (session, attempt) => {
    const { screen, advice } = session;
    const { signal } = attempt;
    await prepareToSave(session);
    const client = await session.connect(signal);
    const task = await client.getTask(compact({ id, historyLength: flags.historyLength }), { signal });
    if (flags.output === "text") showTask(session, task);
    else screen.json(task);
    const result = resultOfTask(withLastWords(task));
    if (flags.save !== undefined) noteIfEmpty(session, result);
    await saveIfAsked(session, attempt, result);
    if (flags.output === "text" && isInterrupted(task.status.state)) screen.note("", ...advice.answer(task));
    return exitCodeOfState(result.state);
  });
}

export function watch(agent: string, id: string, flags: WatchFlags): Promise<number> {
  return inSession(agent, flags, async (session, attempt) => {
    const { signal } = attempt;
    await prepareToSave(session);
    const client = await session.connect(signal);
    const printer = new Printer(session.screen);
    const following = client.follow(id, { signal, untilEnd: flags.untilEnd, poll: flags.poll });
    const result = await follow(session, attempt, following, printer);
    return conclude(session, attempt, result, printer, result.task);
  });
}

export function cancel(agent: string, id: string, flags: CancelFlags): Promise<number> {
  return inSession(agent, flags, async (session, { signal }) => {
    const { screen, advice } = session;
    const { reason, output } = flags;
    const client = await session.connect(signal);
    const task = await client.cancelTask(reason ? { id, metadata: { reason } } : { id }, { signal });
    const { state } = task.status;
    if (output === "text") screen.lines(printableLine(`${task.id} ${stateName(state)}`));
    else screen.json(task);
    if (state === "TASK_STATE_CANCELED") return EXIT.ok;
    screen.note(`error: The agent took the request, but the task is ${stateName(state)}.`);
    if (!isTerminal(state)) screen.note(...advice.watch(id));
    return EXIT.error;
  });
}

function showTask(session: Session, task: Task): void {
  const { screen } = session;
  const { id, contextId, status, history = [], artifacts = [] } = task;
  const row = (label: string, text = ""): void => {
    if (text) screen.lines(label.padEnd(9) + text.trimEnd().replaceAll("\n", `\n${" ".repeat(9)}`));
  };
  row("Task", printableLine(id));
  row("Context", printableLine(contextId));
  row("State", stateName(status.state));
  row("Updated", status.timestamp);
  row("Cost", describeCost(task));
  row("Status", renderQuestions(task) ?? renderMessage(status.message?.parts ?? []));
  if (history.length > 0) screen.lines("");
  for (const { role, parts } of history) {
    const files = parts.flatMap(({ raw, url, filename }) =>
      (raw ?? url) === undefined ? [] : `[${filename ?? "file"}]`,
    );
    row(role === "ROLE_USER" ? "User" : "Agent", [renderMessage(parts).trimEnd(), ...files].join(" ").trim());
  }
  for (const artifact of artifacts) {
    screen.lines("", printableLine(`Artifact ${artifact.name ?? artifact.artifactId}`));
    screen.write(renderParts(artifact.parts));
    for (const part of artifact.parts)
      if ((part.raw ?? part.url) !== undefined) screen.lines(describeFile(session, part, artifact));
  }
  screen.endLine();
}
