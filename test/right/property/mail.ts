/** The events of one name, or the corrections, of one line of tasks: what their senders were told, and who read them. */

/** Events have the other names. */
export const CORRECTIONS = "corrections";
/** More than a case has moves, so its task has ended for good. */
const MAX_REFUSALS = 15;

export class Mail {
  /** By id, in the order of sending: when it was first sent, acknowledged and read. */
  #letters = new Map();
  #firstCalls = new Map();
  #time = 0;
  #wrong;

  constructor(wrong) {
    this.#wrong = wrong;
  }

  get ids() {
    return [...this.#letters.keys()];
  }

  /** The ids of those that were acknowledged, and that no code has been given. */
  get unread() {
    return [...this.#letters].filter(([, { ackedAt, readAt }]) => ackedAt && !readAt).map(([id]) => id);
  }

  /** Some call has had nothing yet, nothing is there to read, and the task has not kept refusing. */
  get isAwaited() {
    const letters = [...this.#letters.values()];
    const readers = letters.map(({ reader }) => reader);
    const lastCall = Math.max(...this.#firstCalls.values());
    const wasRefused = letters.filter(({ sentAt, ackedAt }) => !ackedAt && sentAt > lastCall).length > MAX_REFUSALS;
    return (
      this.unread.length === 0 && !wasRefused && [...this.#firstCalls.keys()].some((path) => !readers.includes(path))
    );
  }

  /** Returns the function to call when the sender is told that it is stored. */
  send(id) {
    const letter = this.#letters.get(id) ?? { sentAt: ++this.#time };
    this.#letters.set(id, letter);
    return () => {
      letter.ackedAt ??= ++this.#time;
    };
  }

  /** The code at this path begins to read. */
  call(path) {
    if (!this.#firstCalls.has(path)) this.#firstCalls.set(path, ++this.#time);
  }

  /** Returns whether it was stored before the code asked for it. Reads that overlap may finish in any order. */
  read(path, id) {
    const letter = this.#letters.get(id);
    if (!letter) return this.#wrong("another's mail", `${path} read ${id}`);
    if (letter.readAt) return false;
    const calledAt = this.#firstCalls.get(path);
    for (const [other, { sentAt, readAt, reader }] of this.#letters) {
      if (letter.ackedAt < sentAt && (readAt < calledAt || reader === path))
        this.#wrong("out of order", `${path} read ${id} after ${other}`);
    }
    Object.assign(letter, { readAt: ++this.#time, reader: path });
    return letter.ackedAt < calledAt;
  }

  /** The last task has completed, and names these as unread. */
  close(reported) {
    for (const id of this.unread)
      if (!reported.includes(id)) this.#wrong("dropped", `${id} is neither read nor reported`);
    for (const [index, id] of reported.entries())
      if (this.#letters.get(id)?.readAt || reported.indexOf(id) < index) this.#wrong("reported twice, or read too", id);
  }
}
