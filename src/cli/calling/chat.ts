import { createInterface } from "node:readline";
import { printableLine } from "../../protocol/printable.ts";
import { EXIT } from "../exit-codes.ts";
import { Conversation } from "./conversation.ts";
import type { ChatFlags } from "./flags.ts";
import { Session } from "./session.ts";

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
  let ready = false;
  const opening = await session.attempt(async (attempt) => {
    const { card } = await session.connect(attempt.signal);
    if (atTerminal) session.screen.note(printableLine(`Talking to ${card.name}. /help lists the commands.`));
    const code = flags.taskId === undefined ? EXIT.ok : await conversation.resume(flags.taskId, attempt);
    ready = true;
    return code;
  });
  if (!ready) return session.close(opening);
  const code = await converse(session, conversation, atTerminal);
  conversation.leave();
  // At a terminal the user has seen each error, so exit with 0. A script has only the exit code.
  return session.close(atTerminal ? EXIT.ok : code || opening);
}

/** Resolves to the exit code of the last line that failed. */
async function converse(session: Session, conversation: Conversation, atTerminal: boolean): Promise<number> {
  const { screen } = session;
  const input = createInterface({ input: process.stdin, output: atTerminal ? process.stderr : undefined });
  let open = true;
  input.on("close", () => {
    open = false;
  });
  // At a terminal, readline receives Ctrl-C. It stops the current request, or quits if there is none.
  input.on("SIGINT", () => session.interrupt("SIGINT") || input.close());
  const prompt = (): void => {
    input.setPrompt(conversation.prompt);
    if (atTerminal && open) input.prompt();
  };

  let exitCode: number = EXIT.ok;
  prompt();
  for await (const line of input) {
    const code = await takeLine(session, conversation, line);
    if (code === "quit") break;
    exitCode = code || exitCode;
    if (screen.closed.aborted || session.signaled) break;
    prompt();
  }
  if (atTerminal && !open) screen.note("");
  input.close();
  // Otherwise a pipe that its writer keeps open would keep the process alive.
  process.stdin.destroy();
  return exitCode;
}

async function takeLine(session: Session, conversation: Conversation, line: string): Promise<number | "quit"> {
  const trimmed = line.trim();
  if (trimmed === "") return EXIT.ok;
  if (/^\/answer(\s|$)/i.test(trimmed)) return answer(session, conversation, trimmed);
  // A path such as /etc/hosts, or a sentence that begins with one, is a message.
  if (!/^\/\w+$/.test(trimmed))
    return session.attempt((attempt) => conversation.say(line.replace(/^\/\//, "/"), attempt));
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
