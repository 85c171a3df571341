/** Joins the Messages of an agent that streams its answer as one Message for each chunk. */
import { readParts } from "../../protocol/content.ts";
import { isPlainText } from "../../protocol/fold.ts";
import { isThought } from "../../protocol/thoughts.ts";
import type { Message, Part } from "../../protocol/types.ts";
import { equalJson } from "../following/reconcile.ts";
import { tooLarge } from "../transports/transport.ts";

/** Collects the Messages that follow each other in a stream. */
export class MessageChunks {
  readonly #maxBytes: number;
  #messages: Message[] = [];
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get isEmpty(): boolean {
    return this.#messages.length === 0;
  }

  /** Whether there is a sign that more will come: an earlier chunk, or a text that is empty or ends with a space. */
  get isUnfinished(): boolean {
    if (this.#messages.length !== 1) return this.#messages.length > 1;
    const last = this.#messages[0]?.parts.findLast((part) => !isThought(part));
    return !last || last.text === "" || last.text?.endsWith(" ") === true;
  }

  add(message: Message): void {
    this.#bytes += JSON.stringify(message.parts).length;
    if (this.#bytes > this.#maxBytes) throw tooLarge("The agent's run of Messages", this.#maxBytes);
    this.#messages.push(message);
  }

  /** The Messages so far as one. It starts a new run. */
  take(): Message | undefined {
    const messages = this.#messages;
    this.#messages = [];
    return joinMessages(messages);
  }
}

/** Whether two Messages are chunks of one text: they have one id, or a space where they meet. */
export function areChunks(before: Message, after: Message): boolean {
  if (before.messageId !== "" && before.messageId === after.messageId) return true;
  return /\s$/.test(before.parts.at(-1)?.text ?? "") || /^\s/.test(after.parts[0]?.text ?? "");
}

/** Chunks are joined with no separator. Other Messages become paragraphs. */
export function joinMessages(messages: readonly Message[]): Message | undefined {
  const [first] = messages;
  if (!first || messages.length === 1) return first;
  const isChunked = messages.some((message, at) => at > 0 && areChunks(messages[at - 1] as Message, message));
  let parts: Part[] = [];
  for (const message of withoutRepeats(messages)) {
    const [head, ...tail] = message.parts;
    const last = parts.at(-1);
    if (isChunked && head && last && isSameText(last, head)) parts[parts.length - 1] = joined(last, head);
    else if (head) parts.push(head);
    if (tail.length > 0) parts = parts.concat(tail);
  }
  const metadata = Object.assign({}, ...messages.flatMap(({ metadata }) => metadata ?? []).slice(-100));
  return { ...messages.at(-1), ...first, parts, ...(Object.keys(metadata).length > 0 && { metadata }) };
}

function isSameText(a: Part, b: Part): boolean {
  if (isPlainText(a) && isPlainText(b)) return true;
  return a.text !== undefined && b.text !== undefined && a.filename === b.filename && isThought(a) === isThought(b);
}

function joined(a: Part, b: Part): Part {
  return { ...a, text: `${a.text}${b.text}` };
}

/** Some agents send all the text so far in each Message, and some repeat the whole in the last one. */
function withoutRepeats(messages: readonly Message[]): readonly Message[] {
  const textOf = ({ parts }: Message): string => readParts(parts.filter((part) => !isThought(part))).text;
  const spoken = messages.filter((message) => textOf(message) !== "");
  const texts = spoken.map(textOf);
  const whole = texts.at(-1) ?? "";
  const grows = texts.every((text, at) => text.startsWith(texts[at - 1] ?? "")) && whole !== texts[0];
  const isSummary = texts.length > 2 && whole === texts.slice(0, -1).join("");
  const isResent =
    spoken.length === 2 && equalJson(spoken[0], spoken[1]) && /\S \S/.test(whole) && !whole.endsWith(" ");
  if (!grows && !isSummary && !isResent) return messages;
  const repeated = new Set(spoken.slice(0, -1));
  return messages.map((message) =>
    repeated.has(message)
      ? { ...message, parts: message.parts.filter((part) => part.text === undefined || isThought(part)) }
      : message,
  );
}
