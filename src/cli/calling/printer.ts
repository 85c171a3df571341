import { quote } from "../../protocol/json.ts";
import { renderParts } from "../../protocol/rendering.ts";
import { continuesText, isAnswerPart } from "../../protocol/thoughts.ts";
import type { Artifact, StreamResponse } from "../../protocol/types.ts";
import type { Screen } from "./screen.ts";

/** Half of a character or of a CRLF, which the next chunk completes. */
const UNFINISHED = /[\r\ud800-\udbff]$/;

interface Entry {
  name: string;
  /** The artifact's own name, if it has one. */
  title: string | undefined;
  /** The text that has been written to stdout. */
  printed: string;
  /**
   * How much of `printed` the artifact's current version matches. It is less than all only after the artifact was
   * replaced.
   */
  confirmed: number;
  /** Text that has arrived, and is not yet printed or confirmed. */
  pending: string;
  midLine: boolean;
  /** More chunks are expected. */
  open: boolean;
}

function answerOf(artifact: Artifact): Artifact {
  return { ...artifact, parts: artifact.parts.filter(isAnswerPart) };
}

/** Prints one task's artifacts one after another, and no text twice, in whatever order their chunks arrive. */
export class Printer {
  readonly #screen: Screen;
  readonly #entries = new Map<string, Entry>();
  /** The artifacts that have changed since they were last printed. */
  readonly #due = new Set<Entry>();
  /** The artifact that was printed last. */
  #current: Entry | undefined;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  take({ task, artifactUpdate }: StreamResponse): void {
    for (const artifact of task?.artifacts ?? []) this.#add(answerOf(artifact), false);
    if (artifactUpdate)
      this.#add(answerOf(artifactUpdate.artifact), artifactUpdate.append).open = !artifactUpdate.lastChunk;
    this.#flush();
    if (artifactUpdate?.lastChunk && !this.#current?.open) this.#screen.settle();
  }

  /** Prints the rest of the final artifacts, which the events have not covered. */
  finish(artifacts: readonly Artifact[]): void {
    const kept = new Set(artifacts.map((artifact) => this.#add(artifact, false)));
    for (const [id, entry] of this.#entries) {
      entry.open = false;
      if (kept.has(entry)) continue;
      this.#entries.delete(id);
      this.#due.delete(entry);
      if (entry === this.#current) this.#current = undefined;
      if (entry.printed) this.#screen.note(`warning: The agent withdrew ${quote(entry.name)}, which is printed above.`);
    }
    this.#flush();
  }

  #add({ artifactId, name, parts }: Artifact, append = false): Entry {
    const entry = this.#entries.get(artifactId) ?? {
      name: name ?? artifactId,
      title: name,
      printed: "",
      confirmed: 0,
      pending: "",
      midLine: false,
      open: false,
    };
    this.#entries.set(artifactId, entry);
    this.#due.add(entry);
    if (!append) Object.assign(entry, { confirmed: 0, pending: "", midLine: false });
    const text = renderParts(parts, entry.midLine);
    entry.pending += text;
    if (text) entry.midLine = !text.endsWith("\n");
    return entry;
  }

  /** An unfinished artifact delays the others, so that their chunks are not interleaved. */
  #flush(): void {
    if (this.#current) this.#print(this.#current);
    for (const entry of this.#due) {
      if (this.#current?.open) return;
      this.#due.delete(entry);
      this.#print(entry);
    }
  }

  #print(entry: Entry): void {
    if (entry.confirmed < entry.printed.length) this.#skipRepeat(entry);
    const held = entry.open && UNFINISHED.test(entry.pending.slice(-1)) ? 1 : 0;
    const text = entry.pending.slice(0, entry.pending.length - held);
    if (text === "") return;
    const before = { name: this.#current?.title, text: this.#current?.printed ?? "" };
    if (entry !== this.#current && !continuesText(before, { name: entry.title, text })) this.#screen.endLine();
    this.#current = entry;
    this.#screen.write(text);
    entry.printed += text;
    entry.confirmed += text.length;
    entry.pending = entry.pending.slice(text.length);
  }

  /**
   * Printed text cannot be taken back. If a new version repeats it, skips the repeat. Otherwise warns and starts over.
   */
  #skipRepeat(entry: Entry): void {
    const { printed, confirmed, pending, open } = entry;
    const overlap = pending.slice(0, printed.length - confirmed);
    if (printed.startsWith(overlap, confirmed) && (open || confirmed + overlap.length === printed.length)) {
      entry.confirmed += overlap.length;
      entry.pending = pending.slice(overlap.length);
      return;
    }
    this.#screen.endLine();
    this.#screen.note(`warning: The agent started ${quote(entry.name)} over. What follows replaces its text above.`);
    Object.assign(entry, { printed: "", confirmed: 0, pending: printed.slice(0, confirmed) + pending });
  }
}
