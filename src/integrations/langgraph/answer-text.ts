/** The text that the caller gets. One model call streams at a time, so that the texts of parallel calls do not mix. */
import type { TaskContext } from "../../index.ts";
import { withBreak } from "../models/text-lane.ts";
import type { ModelOutcome } from "./calls.ts";

export class AnswerText {
  /** The text so far needs a blank line before the next. */
  needsBreak = false;
  isEmpty = true;
  readonly #task: TaskContext;
  readonly #artifact: string | false;
  readonly #texts = new Set<string>();
  #streaming: Promise<unknown> | undefined;

  constructor(task: TaskContext, artifact: string | false) {
    this.#task = task;
    this.#artifact = artifact;
  }

  /** `make` calls the model. If another call is streaming, the text of this one follows whole. */
  async show(make: (isShown: boolean) => Promise<ModelOutcome>): Promise<ModelOutcome> {
    const isFirst = !this.#streaming;
    const outcome = isFirst ? await this.#exclusively(() => make(true)) : await make(false);
    if (!isFirst) await this.#add(outcome.text);
    return outcome;
  }

  /** For the graph's last message, which a node may have written itself. */
  async addIfNew(text: string): Promise<void> {
    if (!this.#texts.has(text.trim())) await this.#add(text);
  }

  async #add(text: string): Promise<void> {
    if (text === "") return;
    while (this.#streaming) await this.#streaming;
    await this.#exclusively(async () => {
      const [artifact, shown] = [this.#artifact, withBreak(this.needsBreak, text)];
      if (artifact !== false) await this.#task.step("show text", ({ write }) => write(artifact, shown));
      return { text };
    });
  }

  #exclusively<Written extends { text: string }>(write: () => Promise<Written>): Promise<Written> {
    const writing = write()
      .then((written) => {
        if (written.text === "") return written;
        this.#texts.add(written.text.trim());
        this.needsBreak = /\S$/.test(written.text);
        this.isEmpty = false;
        return written;
      })
      .finally(() => {
        this.#streaming = undefined;
      });
    this.#streaming = writing.catch(() => {});
    return writing;
  }
}
