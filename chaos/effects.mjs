import { closeSync, openSync, readFileSync } from "node:fs";

/** Follows the file in which the agent notes what it does. */
export class Effects {
  #file;
  #unfinishedLine = "";
  #all = [];
  #running = new Map();

  constructor(path) {
    this.#file = openSync(path, "w+");
  }

  get all() {
    this.#catchUp();
    return this.#all;
  }

  /** The steps and streams that have begun and not ended. */
  get running() {
    this.#catchUp();
    return [...this.#running.values()];
  }

  close() {
    closeSync(this.#file);
  }

  #catchUp() {
    // On a descriptor it reads on from where it last stopped.
    const lines = (this.#unfinishedLine + readFileSync(this.#file, "utf8")).split("\n");
    this.#unfinishedLine = lines.pop();
    for (const effect of lines.map((line) => JSON.parse(line))) {
      this.#all.push(effect);
      const key = `${effect.run} ${effect.name}`;
      if (effect.what === "begin") this.#running.set(key, effect);
      else this.#running.delete(key);
    }
  }
}
