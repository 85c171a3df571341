import { Tally } from "../../engine/tally.ts";
import { type Caller, principalOf } from "../../protocol/caller.ts";
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import type { Part } from "../../protocol/types.ts";
import type { FeatureEnvironment } from "../environment.ts";
import type { FileRequest } from "./files.ts";
import { mediaTypeFault, nameFault, typeOfName } from "./names.ts";
import { referenceTo } from "./references.ts";

/** As long as a repeated send is recognised. */
const UPLOAD_LIFETIME_MS = 24 * 3_600_000;
/** Each holds a buffer, so one caller's are limited in each process. */
const MAX_UPLOADS = 16;

type Upload = Pick<FileRequest, "filename" | "size" | "sha256"> & { mediaType?: string };

/** Takes the files that callers send ahead of a message. */
export class Uploads {
  readonly #env: FeatureEnvironment;
  readonly #underWay = new Tally();

  constructor(env: FeatureEnvironment) {
    this.#env = env;
  }

  /** Resolves to the part for a message. */
  async take(caller: Caller, body: AsyncIterable<Uint8Array>, upload: Upload, site: string): Promise<Part> {
    const { files, store } = this.#env;
    const { filename, mediaType = typeOfName(filename), sha256 } = upload;
    const faults = {
      name: filename === undefined ? undefined : nameFault(filename),
      mediaType: mediaTypeFault(mediaType),
      sha256: sha256 === undefined || /^[\da-f]{64}$/.test(sha256) ? undefined : "must be 64 hex digits",
    };
    for (const [field, description] of Object.entries(faults))
      if (description) throw invalidParams({ field, description });

    const key = JSON.stringify([caller.tenant, principalOf(caller)]);
    if (this.#underWay.get(key) === MAX_UPLOADS) {
      const message = `You have ${MAX_UPLOADS} uploads under way, which is the limit. Send this one when another has ended.`;
      throw new A2AError("RATE_LIMITED", message, { retryAfter: 1000 });
    }
    this.#underWay.add(key, 1);
    try {
      const file = await files.put(body, { ...upload, caller, mediaType, holdFor: UPLOAD_LIFETIME_MS });
      const url = await files.links.linkTo(file.id, site, store.now() + UPLOAD_LIFETIME_MS, caller);
      return { ...referenceTo(file), url };
    } finally {
      this.#underWay.add(key, -1);
    }
  }
}
