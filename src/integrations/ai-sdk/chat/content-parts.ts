/** Writes text, files and data to the chat, and takes them back when the agent replaces an artifact. */
import type { UIMessageChunk } from "ai";
import { ErrandError } from "../../../protocol/errors.ts";
import { addEditablePart, editPart } from "./editable-part.ts";
import { type ContentPart, isText, type TextPart } from "./parts.ts";

const EMPTY: TextPart = { type: "text", text: "", state: "done" };

/** One part of the message. A text has several, if tools ran in the middle of it. */
interface Slot {
  id: string;
  part: ContentPart;
  /** The object in the SDK's message, if it can be edited. */
  live?: object;
}

export class ContentParts {
  readonly #slots = new Map<string, Slot[]>();
  #count = 0;
  #canEdit = true;
  /** The slot that ends the message, and so may grow. */
  #last: Slot | undefined;

  /** Call it when another part has been added to the message, so that new text goes after it. */
  interrupt(): void {
    this.#last = undefined;
  }

  *set(key: string, part: ContentPart): Generator<UIMessageChunk> {
    const slots = this.#slots.get(key) ?? [];
    this.#slots.set(key, slots);
    if (isText(part)) return yield* this.#setText(slots, part);
    const [slot] = slots;
    if (!slot) slots.push(yield* this.#add(part));
    else if (!sameFields(slot.part, part)) this.#replace(slot, part);
  }

  /** Empties the parts whose keys are not given. A part cannot be taken out of a message. */
  keepOnly(keys: ReadonlySet<string>): void {
    for (const [key, slots] of this.#slots) {
      if (keys.has(key)) continue;
      for (const slot of slots) this.#replace(slot, EMPTY);
      this.#slots.delete(key);
      this.interrupt();
    }
  }

  *end(): Generator<UIMessageChunk> {
    for (const slot of [...this.#slots.values()].flat()) {
      if (!isText(slot.part)) continue;
      if (slot.live) this.#replace(slot, { ...slot.part, state: "done" });
      else yield { type: `${slot.part.type}-end`, id: slot.id };
    }
  }

  *#setText(slots: Slot[], { type, text }: TextPart): Generator<UIMessageChunk> {
    let rest = text;
    for (const slot of slots) {
      const shown = (slot.part as TextPart).text;
      const kept = rest.startsWith(shown) ? shown : "";
      if (kept !== shown) this.#replace(slot, { type, text: "", state: "streaming" });
      rest = rest.slice(kept.length);
    }
    if (rest === "") return;
    const slot = slots.at(-1);
    if (!slot || slot !== this.#last) {
      slots.push(yield* this.#add({ type, text: rest, state: "streaming" }));
      return;
    }
    slot.part = { type, text: (slot.part as TextPart).text + rest, state: "streaming" };
    if (slot.live) Object.assign(slot.live, slot.part);
    else yield { type: `${type}-delta`, id: slot.id, delta: rest };
  }

  *#add(part: ContentPart): Generator<UIMessageChunk, Slot> {
    const id = `part-${this.#count++}`;
    const slot: Slot = { id, part, live: this.#canEdit ? yield* addEditablePart(id, part) : undefined };
    this.#canEdit = slot.live !== undefined;
    this.#last = slot;
    if (slot.live) return slot;
    if (!isText(part)) yield { ...part };
    else {
      yield { type: `${part.type}-start`, id };
      yield { type: `${part.type}-delta`, id, delta: part.text };
    }
    return slot;
  }

  #replace(slot: Slot, part: ContentPart): void {
    if (!slot.live) {
      const message = "The agent has replaced a part of its answer. Call resumeStream() to show the new one.";
      throw new ErrandError("UNSUPPORTED_OPERATION", message);
    }
    editPart(slot.live, part);
    slot.part = part;
  }
}

function sameFields(a: object, b: object): boolean {
  return Object.entries(a).every(([name, value]) => value === Reflect.get(b, name));
}
