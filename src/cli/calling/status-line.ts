import type { WriteStream } from "node:tty";
import { printableLine } from "../../protocol/printable.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const ERASE = "\r\x1b[K";
// With wrapping off the terminal cuts the line itself, however wide its characters are.
const NO_WRAP = "\x1b[?7l";
const WRAP = "\x1b[?7h";

/** A line with a spinner, which is erased afterwards. */
export class StatusLine {
  readonly #terminal: WriteStream;
  #timer: NodeJS.Timeout | undefined;
  #text = "";
  #frame = 0;

  constructor(terminal: WriteStream) {
    this.#terminal = terminal;
  }

  /** The text is drawn at the next frame, so a quick task shows nothing, and frequent updates are cheap. */
  show(text: string): void {
    this.#text = text;
    this.#timer ??= setInterval(() => this.#draw(), FRAME_MS).unref();
  }

  hide(): void {
    if (this.#frame > 0) this.#terminal.write(ERASE);
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#frame = 0;
  }

  #draw(): void {
    const text = printableLine(this.#text.slice(0, this.#terminal.columns || 80));
    this.#terminal.write(`${ERASE}${NO_WRAP}${FRAMES[this.#frame++ % FRAMES.length]} ${text}${WRAP}`);
  }
}
