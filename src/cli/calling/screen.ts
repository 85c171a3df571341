import { once } from "node:events";
import { printable, printableJson } from "../../protocol/printable.ts";
import type { ClientFlags } from "../client-flags.ts";
import { StatusLine } from "./status-line.ts";

const { stdout, stderr } = process;

/** The one way to stdout and stderr, so that nothing reaches a terminal raw, and results and progress never mix. */
export class Screen {
  readonly isTerminal = stdout.isTTY === true;
  readonly #format: ClientFlags["output"];
  readonly #closed = new AbortController();
  #status: StatusLine | undefined;
  #midLine = false;

  constructor({ output, verbose }: ClientFlags) {
    this.#format = output;
    if (stderr.isTTY && !verbose && process.env.TERM !== "dumb") this.#status = new StatusLine(stderr);
    stdout.on("error", (error) => this.#closed.abort(error));
    // There is nowhere left to report it.
    stderr.on("error", () => {});
  }

  /** Aborts with the error, once stdout takes no more. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  get hasStatusLine(): boolean {
    return this.#status !== undefined;
  }

  /** Writes a piece of the result: byte for byte, unless a terminal would obey it. */
  write(text: string): void {
    if (text === "" || this.closed.aborted) return;
    this.#status?.hide();
    // What reads the pipe may print to the same terminal, at moments that we cannot know.
    if (!this.isTerminal) this.#status = undefined;
    stdout.write(this.isTerminal ? printable(text) : text);
    this.#midLine = !text.endsWith("\n");
  }

  endLine(): void {
    if (this.#midLine) this.write("\n");
  }

  /** Lines of our own making, which are safe wherever they are piped. */
  lines(...lines: string[]): void {
    this.endLine();
    this.write(lines.map((line) => `${printable(line)}\n`).join(""));
  }

  json(value: unknown): void {
    this.lines(printableJson(value, this.#format === "json" ? 2 : undefined));
  }

  /** Diagnostics, on stderr. */
  note(...lines: string[]): void {
    if (lines.length === 0) return;
    this.settle();
    stderr.write(lines.map((line) => `${printable(line)}\n`).join(""));
  }

  /** Shows what is going on until something else is written. It waits for the end of a line of the result. */
  status(text: string): void {
    if (!this.#midLine) this.#status?.show(text);
  }

  /** Leaves the terminal ready for a prompt. */
  settle(): void {
    this.#status?.hide();
    if (this.isTerminal) this.endLine();
  }

  /** Holds the stream back while a slow reader catches up. */
  async drained(signal: AbortSignal): Promise<void> {
    // An abort and a write error each reach the caller through their own signal.
    if (stdout.writableNeedDrain && !this.closed.aborted) await once(stdout, "drain", { signal }).catch(() => {});
  }

  /** Resolves when all that was written has left the process, or cannot. */
  async flushed(): Promise<void> {
    if (this.closed.aborted) return;
    const error = await new Promise((resolve) => stdout.write("", resolve));
    if (error) this.#closed.abort(stdout.errored ?? error);
  }
}
