/** A link to a file is signed and expires. A download link works for whoever has it, and an upload's only for its sender. */
import type { Caller } from "../../protocol/caller.ts";
import { mapUrlParts } from "../../protocol/files.ts";
import type { Links, Purpose } from "../links.ts";
import { referredId, referredIds } from "./references.ts";

export const FILES_PATH = "/a2a-files";
const LINK_PATH = new RegExp(`${FILES_PATH}/([\\da-f]{32})$`);

interface FileLink {
  id: string;
  /** In seconds. */
  expires: number;
  isUpload: boolean;
  signature: string;
}

/** Undefined if the URL does not have the form of a link. It may be another server's. */
export function readLink(address: string): FileLink | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const id = url && LINK_PATH.exec(url.pathname)?.[1];
  if (!url || id === undefined) return undefined;
  const query = url.searchParams;
  return {
    id,
    expires: Number(query.get("expires")),
    isUpload: query.has("upload"),
    signature: query.get("signature") ?? "",
  };
}

export function hasExpired({ expires }: FileLink, now: number): boolean {
  return expires * 1000 <= now;
}

export class FileLinks {
  readonly #links: Links;
  readonly #now: () => number;
  readonly #lifetime: number;

  constructor(links: Links, now: () => number, lifetime: number) {
    this.#links = links;
    this.#now = now;
    this.#lifetime = lifetime;
  }

  async linkTo(id: string, site: string, until: number, uploader?: Caller): Promise<string> {
    const expires = Math.ceil(until / 1000);
    const signature = await this.#links.signatureFor(purposeOf(id, expires, uploader));
    return `${site}${FILES_PATH}/${id}?${uploader ? "upload=1&" : ""}expires=${expires}&signature=${signature}`;
  }

  /** Replaces each reference in a response, an event or a message with a new link. With none, it returns no promise. */
  linked<Value>(
    value: Value,
    site: () => string,
    { until, anywhere }: { until?: number; anywhere?: boolean } = {},
  ): Value | Promise<Value> {
    const ids = referredIds(value, anywhere);
    if (ids.length === 0) return value;
    const end = until ?? this.#now() + this.#lifetime;
    return Promise.all(ids.map((id) => this.linkTo(id, site(), end))).then((links) =>
      mapUrlParts(
        value,
        (part) => (referredId(part.url) === undefined ? part : { ...part, url: links.shift() }),
        anywhere,
      ),
    );
  }

  /** Whether this server made the link, and for an upload, made it for this caller. */
  isSigned({ id, expires, isUpload, signature }: FileLink, caller: Caller | undefined): Promise<boolean> {
    if (isUpload && !caller) return Promise.resolve(false);
    return this.#links.isSigned(purposeOf(id, expires, isUpload ? caller : undefined), signature);
  }
}

function purposeOf(id: string, expires: number, uploader: Caller | undefined): Purpose {
  return ["file", id, JSON.stringify([expires, uploader && [uploader.tenant, uploader.subject, uploader.onBehalfOf]])];
}
