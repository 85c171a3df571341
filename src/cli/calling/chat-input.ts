import { clearLine, createInterface, cursorTo, type Interface, type Key } from "node:readline";
import type { Session } from "./session.ts";

export const CORRECTION_PROMPT = "correction> ";

const { stdin, stderr } = process;

/** The lines of a chat, from a terminal or a pipe. */
export class ChatInput {
  readonly #session: Session;
  readonly #atTerminal: boolean;
  readonly #readline: Interface;
  readonly #lines: AsyncIterableIterator<string>;
  /** For each line that `lines` has yet to reach: whether `during` has dealt with it. */
  readonly #taken: boolean[] = [];
  #take: ((line: string) => boolean) | undefined;
  /** Set while a line is being typed in the middle of a turn. */
  #typing: { ended: Promise<void>; end(): void } | undefined;
  #open = true;

  constructor(session: Session, atTerminal: boolean) {
    this.#session = session;
    this.#atTerminal = atTerminal;
    this.#readline = createInterface({ input: stdin, output: atTerminal ? stderr : undefined });
    this.#lines = this.#readline[Symbol.asyncIterator]();
    this.#readline.on("line", (line) => this.#taken.push(this.#take?.(line) ?? false));
    this.#readline.on("close", () => {
      this.#open = false;
      this.#endTyping();
    });
    // At a terminal, readline receives Ctrl-C. It drops a half-typed correction, or stops the request, or quits.
    this.#readline.on("SIGINT", () => {
      if (this.#typing) this.#dropLine();
      else if (!session.interrupt("SIGINT")) this.#readline.close();
    });
    // One listener runs before readline has seen the key, and the other after.
    stdin.prependListener("keypress", (_: string, key: Key) => this.#beginTyping(key));
    stdin.on("keypress", () => this.#readline.line === "" && this.#endTyping());
  }

  async *lines(): AsyncGenerator<string> {
    for await (const line of this.#lines) if (!this.#taken.shift()) yield line;
  }

  prompt(text: string): void {
    this.#readline.setPrompt(text);
    if (this.#atTerminal && this.#open) this.#readline.prompt();
  }

  /** Offers `take` each line that is begun before the turn ends. Those that it declines come later, from `lines`. */
  async during<Value>(turn: Promise<Value>, take: (line: string) => boolean): Promise<Value> {
    this.#take = take;
    try {
      return await turn;
    } finally {
      // The person has not seen how the turn ended, so this line is no answer to its question.
      while (this.#typing) await this.#typing.ended;
      this.#take = undefined;
    }
  }

  close(): void {
    if (this.#atTerminal && !this.#open) this.#session.screen.note("");
    this.#readline.close();
    // Otherwise a pipe that its writer keeps open would keep the process alive.
    stdin.destroy();
  }

  /** Output waits while the person types, or it would overwrite their line. */
  #beginTyping({ name, ctrl }: Key): void {
    if (!this.#take || this.#typing || !this.#open || ctrl || name === "return" || name === "enter") return;
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#typing = { ended, end };
    this.#session.screen.hold();
    this.#readline.setPrompt(CORRECTION_PROMPT);
    this.#readline.prompt(true);
  }

  #dropLine(): void {
    this.#readline.write(null, { ctrl: true, name: "e" });
    this.#readline.write(null, { ctrl: true, name: "u" });
  }

  #endTyping(): void {
    if (!this.#typing) return;
    cursorTo(stderr, 0);
    clearLine(stderr, 0);
    this.#session.screen.release();
    this.#typing.end();
    this.#typing = undefined;
  }
}
