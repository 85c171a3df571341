import { createHash, type Hash, hash } from "node:crypto";
import type { Part } from "../../protocol/types.ts";

/** Updating the hash for every token is slow, so text is buffered up to this length. */
const MAX_BUFFERED = 1024;

/** The size and hash of an artifact's concatenated parts. For a text or a file they match the saved file. */
export class Digest {
  #hash: Hash | undefined;
  #text = "";
  #bytes = 0;

  add(parts: readonly Part[]): this {
    for (const { text, raw, url, data } of parts) {
      const content = text ?? url ?? (raw === undefined ? JSON.stringify(data) : Buffer.from(raw, "base64"));
      // Each half of a split surrogate pair counts as a replacement character, so the halves must not be joined.
      if (typeof content !== "string" || endsInHighSurrogate(content)) this.#update(this.#text, content);
      else if (this.#text.length + content.length >= MAX_BUFFERED) this.#update(this.#text + content);
      else this.#text += content;
    }
    return this;
  }

  /** Returns the result. Do not call `add` afterwards. */
  end(): { bytes: number; sha256: string } {
    if (!this.#hash) return { bytes: Buffer.byteLength(this.#text), sha256: hash("sha256", this.#text) };
    this.#update(this.#text);
    return { bytes: this.#bytes, sha256: this.#hash.digest("hex") };
  }

  #update(...contents: (string | Buffer)[]): void {
    this.#hash ??= createHash("sha256");
    for (const content of contents) {
      this.#hash.update(content);
      this.#bytes += Buffer.byteLength(content);
    }
    this.#text = "";
  }
}

function endsInHighSurrogate(text: string): boolean {
  return (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
}
