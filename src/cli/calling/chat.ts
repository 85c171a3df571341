import { printableLine } from "../../protocol/printable.ts";
import { takesCorrections } from "../../protocol/steering.ts";
import { EXIT } from "../exit-codes.ts";
import { ChatInput } from "./chat-input.ts";
import { Conversation } from "./conversation.ts";
import type { ChatFlags } from "./flags.ts";
import { Session } from "./session.ts";

const ANSWER = /^\/answer(\s|$)/i;

const HELP = [
  "/answer 2 text  answer the second of several questions",
  "/watch          go on following the open task",
  "/new            begin a new conversation",
  "/cancel         cancel the task that waits or works",
  "/quit           leave, as Ctrl-D does",
  "//text          send /text",
];

export async function chat(agent: string, flags: ChatFlags): Promise<number> {
  const session = new Session(agent, flags);
  const conversation = new Conversation(session, flags);
  const atTerminal = process.stdin.isTTY === true && process.stderr.isTTY === true;
  let input: ChatInput | undefined;
  let ready = false;
  const opening = await session.attempt(async (attempt) => {
    const { card } = await session.connect(attempt.signal);
    if (atTerminal) session.screen.note(printableLine(`Talking to ${card.name}. /help lists the commands.`));
    // A script's lines all arrive at once, so each is a message of its own and never a correction.
    conversation.steers = atTerminal && takesCorrections(card);
    if (conversation.steers) {
      session.screen.note("Type while it works to correct it.");
      input = new ChatInput(session, atTerminal);
    }
    const turn = flags.taskId === undefined ? undefined : conversation.resume(flags.taskId, attempt);
    const code = turn ? await (input ? withCorrections(input, conversation, turn) : turn) : EXIT.ok;
    ready = true;
    return code;
  });
  let code: number = EXIT.ok;
  if (ready) {
    input ??= new ChatInput(session, atTerminal);
    code = await converse(session, conversation, input);
  }
  input?.close();
  if (!ready) return session.close(opening);
  conversation.leave();
  // At a terminal the user has seen each error, so exit with 0. A script has only the exit code.
  return session.close(atTerminal ? EXIT.ok : code || opening);
}

/** Resolves to the exit code of the last line that failed. */
async function converse(session: Session, conversation: Conversation, input: ChatInput): Promise<number> {
  const isOver = (): boolean => session.screen.closed.aborted || session.signaled;
  let exitCode: number = EXIT.ok;
  const prepareNext = async (): Promise<void> => {
    while (conversation.steers && !isOver()) {
      const text = await conversation.missedText();
      if (text === undefined) break;
      session.screen.note(`The agent has not read this, so it goes as your next message: ${text}`);
      const turn = session.attempt((attempt) => conversation.say(text, attempt));
      await withCorrections(input, conversation, turn);
    }
    if (!isOver()) input.prompt(conversation.prompt);
  };

  await prepareNext();
  for await (const line of input.lines()) {
    const code = await withCorrections(input, conversation, takeLine(session, conversation, line));
    if (code === "quit") break;
    exitCode = code || exitCode;
    await prepareNext();
    if (isOver()) break;
  }
  return exitCode;
}

/** Until `turn` settles, a typed message is sent as a correction, and a command waits. */
function withCorrections<Value>(input: ChatInput, conversation: Conversation, turn: Promise<Value>): Promise<Value> {
  if (!conversation.steers) return turn;
  return input.during(turn, (line) => {
    const text = messageIn(line);
    if (text !== undefined) conversation.corrections.add(text);
    return text !== undefined || line.trim() === "";
  });
}

/** A path such as /etc/hosts, or a sentence that begins with one, is a message and not a command. */
function messageIn(line: string): string | undefined {
  const trimmed = line.trim();
  return trimmed === "" || ANSWER.test(trimmed) || /^\/\w+$/.test(trimmed) ? undefined : line.replace(/^\/\//, "/");
}

async function takeLine(session: Session, conversation: Conversation, line: string): Promise<number | "quit"> {
  const trimmed = line.trim();
  if (trimmed === "") return EXIT.ok;
  if (ANSWER.test(trimmed)) return answer(session, conversation, trimmed);
  const text = messageIn(line);
  if (text !== undefined) return session.attempt((attempt) => conversation.say(text, attempt));
  switch (trimmed.toLowerCase()) {
    case "/quit":
    case "/exit":
      return "quit";
    case "/watch":
      return session.attempt((attempt) => conversation.watch(attempt));
    case "/cancel":
      return session.attempt((attempt) => conversation.cancel(attempt));
    case "/new":
      conversation.leave();
      session.screen.note("This is a new conversation.");
      return EXIT.ok;
    case "/help":
      session.screen.note(...HELP);
      return EXIT.ok;
    default:
      session.screen.note(`error: There is no command ${trimmed}.`, ...HELP);
      return EXIT.usage;
  }
}

async function answer(session: Session, conversation: Conversation, line: string): Promise<number> {
  const [, number, text] = /^\S+\s+(\d+)\s+(.+)$/s.exec(line) ?? [];
  if (text !== undefined) return session.attempt((attempt) => conversation.say(text, attempt, Number(number)));
  session.screen.note("error: Give the question's number and then the answer, as in /answer 2 yes.");
  return EXIT.usage;
}
