import { randomUUID } from "node:crypto";
import type { Client } from "../../client/client.ts";
import { checkTakesCorrections } from "../../client/corrections.ts";
import { ConnectionError } from "../../client/errors.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { factsOf } from "../../protocol/files.ts";
import { compact } from "../../protocol/json.ts";
import { recognisesRetries } from "../../protocol/methods.ts";
import { printableLine } from "../../protocol/printable.ts";
import { resultOfReply, resultOfTask } from "../../protocol/result.ts";
import type { Message, Part, SendMessageRequest } from "../../protocol/types.ts";
import { exitCodeOfState } from "../exit-codes.ts";
import { webhookOfSend } from "../push/webhook.ts";
import { Attachment, attach } from "./attachment.ts";
import type { SendFlags } from "./flags.ts";
import { follow } from "./follow.ts";
import { conclude, prepareToSave, responseOf } from "./outcome.ts";
import { partsFromArguments } from "./parts.ts";
import { Printer } from "./printer.ts";
import { inSession, type Session } from "./session.ts";
import { shellWord } from "./shell.ts";

export function send(agent: string, words: string[], flags: SendFlags): Promise<number> {
  const { taskId, contextId, questionId, skill, poll, correct, messageId = randomUUID() } = flags;
  if (questionId !== undefined && taskId === undefined) {
    throw invalidOptions("--question-id needs the --task-id of the task that asked.");
  }
  if (correct && taskId === undefined) {
    throw invalidOptions("--correct needs the --task-id of the task to correct.");
  }
  const given = compact({ questionId, skillId: skill, correction: correct });
  const metadata = Object.keys(given).length > 0 ? given : undefined;
  const pushConfig = webhookOfSend(flags);

  return inSession(agent, flags, async (session, attempt) => {
    const { signal } = attempt;
    const items = await partsFromArguments(words, flags, signal);
    let client: Client;
    let parts: Part[];
    try {
      await prepareToSave(session);
      client = await session.connect(signal);
      if (correct) checkTakesCorrections(client.card);
      parts = await attach(items, client, session.screen, signal);
    } finally {
      for (const item of items) if (item instanceof Attachment) item.close();
    }
    attempt.advise = (error) => {
      const unanswered = error instanceof ConnectionError ? error.mayHaveArrived : error.code === "TIMEOUT";
      return unanswered || signal.aborted ? [adviseRepeat(client, messageId, parts)] : [];
    };
    const fields = compact({ messageId, taskId, contextId, metadata });
    if (flags.async) {
      const configuration = compact({ returnImmediately: true, taskPushNotificationConfig: pushConfig });
      return sendAsync(session, client, { message: { ...fields, role: "ROLE_USER", parts }, configuration }, signal);
    }

    const printer = new Printer(session.screen);
    const following = client.stream(parts, { ...fields, pushConfig, poll, signal });
    const result = await follow(session, attempt, following, printer, taskId && messageId);
    return conclude(session, attempt, result, printer, responseOf(result));
  });
}

/** Advice for a send that ended before its task id was known. */
function adviseRepeat({ card }: Client, messageId: string, parts: Part[]): string {
  // Another run would upload its files again, which makes it another message.
  return recognisesRetries(card) && !parts.some(factsOf)
    ? `The agent may have the message. To send it again and not start a second task, add --message-id ${shellWord(messageId)}`
    : "Before you send it again, look for its task with errand task list.";
}

async function sendAsync(
  session: Session,
  client: Client,
  request: SendMessageRequest,
  signal: AbortSignal,
): Promise<number> {
  const { screen, flags, advice } = session;
  const response = await client.sendMessage(request, { signal });
  const result = response.task ? resultOfTask(response.task) : resultOfReply(response.message as Message);
  if (flags.output !== "text") {
    screen.json(response);
  } else if (result.task) {
    screen.lines(printableLine(result.id));
    if (screen.isTerminal) screen.note(...advice.watch(result.id));
  } else {
    // Tell a script that expects a task id that there is none.
    screen.note("The agent replied at once, and made no task.");
    return conclude(session, { signal }, result, new Printer(screen), response);
  }
  return exitCodeOfState(result.state);
}
