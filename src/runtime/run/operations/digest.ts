import { createHash } from "node:crypto";
import type { Part } from "../../../protocol/types.ts";

/** The size and the hash of an artifact's content, run together: for a text or a file, those of the saved file. */
export class Digest {
  readonly #hash = createHash("sha256");
  #bytes = 0;

  add(parts: readonly Part[]): this {
    for (const { text, raw, url, data } of parts) {
      const content = raw === undefined ? (text ?? url ?? JSON.stringify(data)) : Buffer.from(raw, "base64");
      this.#hash.update(content);
      this.#bytes += Buffer.byteLength(content);
    }
    return this;
  }

  /** Nothing can be added afterwards. */
  end(): { bytes: number; sha256: string } {
    return { bytes: this.#bytes, sha256: this.#hash.digest("hex") };
  }
}
