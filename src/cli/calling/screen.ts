import { once } from "node:events";
import { printable, printableJson } from "../../protocol/printable.ts";
import type { ClientFlags } from "../client-flags.ts";
import { StatusLine } from "./status-line.ts";

const { stdout, stderr } = process;

/**
 * All output to stdout and stderr goes through here, so that terminal output is escaped, and results and progress never
 * mix.
 */
export class Screen {
  readonly isTerminal = stdout.isTTY === true;
  readonly #format: ClientFlags["output"];
  readonly #closed = new AbortController();
  #status: StatusLine | undefined;
  #midLine = false;
  /** The writes that wait for `release`. */
  #held: (() => void)[] | undefined;

  constructor({ output, verbose }: ClientFlags) {
    this.#format = output;
    if (stderr.isTTY && !verbose && process.env.TERM !== "dumb") this.#status = new StatusLine(stderr);
    stdout.on("error", (error) => this.#closed.abort(error));
    // Ignore errors on stderr, because there is nowhere to report them.
    stderr.on("error", () => {});
  }

  /** Aborts with the error when a write to stdout fails. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  get hasStatusLine(): boolean {
    return this.#status !== undefined;
  }

  /** Writes a piece of the result: unchanged to a pipe or a file, and escaped to a terminal. */
  write(text: string): void {
    if (text === "" || this.closed.aborted) return;
    this.#status?.hide();
    // Turn off the status line, because the pipe's reader may print to the same terminal at any time.
    if (!this.isTerminal) this.#status = undefined;
    this.#put(stdout, this.isTerminal ? printable(text) : text);
    this.#midLine = !text.endsWith("\n");
  }

  endLine(): void {
    if (this.#midLine) this.write("\n");
  }

  /** Writes lines that the command formats itself. They are always escaped, even in a pipe. */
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
    this.#put(stderr, lines.map((line) => `${printable(line)}\n`).join(""));
  }

  /** Shows progress until something else is written. It is skipped while a line of the result is unfinished. */
  status(text: string): void {
    if (!this.#midLine && !this.#held) this.#status?.show(text);
  }

  /** Leaves the terminal ready for a prompt. */
  settle(): void {
    this.#status?.hide();
    if (this.isTerminal) this.endLine();
  }

  /** Keeps the terminal still until `release`, so that a person can type. */
  hold(): void {
    this.settle();
    this.#held ??= [];
  }

  release(): void {
    for (const write of this.#held ?? []) write();
    this.#held = undefined;
  }

  /** Waits until a slow reader of stdout has caught up. */
  async drained(signal: AbortSignal): Promise<void> {
    // An abort and a write error each reach the caller through their own signal.
    if (stdout.writableNeedDrain && !this.closed.aborted) await once(stdout, "drain", { signal }).catch(() => {});
  }

  /** Resolves when all output has been flushed, or has failed. */
  async flushed(): Promise<void> {
    if (this.closed.aborted) return;
    const error = await new Promise((resolve) => stdout.write("", resolve));
    if (error) this.#closed.abort(stdout.errored ?? error);
  }

  #put(stream: NodeJS.WriteStream, text: string): void {
    if (this.#held) this.#held.push(() => stream.write(text));
    else stream.write(text);
  }
}
