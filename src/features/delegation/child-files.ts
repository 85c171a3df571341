/**
 * Files on their way to and from a child on another server. Each server keeps its own copy, because links expire and
 * the two delete their tasks at different times. A child in this server needs none of this.
 */

import type { Client } from "../../client/client.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import { factsOf, isFileOf, uploadsOf } from "../../protocol/files.ts";
import type { Part } from "../../protocol/types.ts";
import { ADD_REF } from "../../store/files/file-rows.ts";
import { hasExpired, readLink } from "../files/file-links.ts";
import { ANY_BYTES } from "../files/files.ts";
import { mediaTypeFault, nameFault } from "../files/names.ts";
import { referenceTo, referredId } from "../files/references.ts";
import { RefusedFile } from "../files/refused-file.ts";
import type { Lease } from "./lease.ts";

/** The parts to send. They are the same at each attempt, so that the child recognises a retry. */
export async function forChild(lease: Lease, client: Client, parts: Part[]): Promise<Part[]> {
  const { env, child } = lease;
  if (child.local) return parts;
  if (!uploadsOf(client.card)) {
    const site = (): string => env.siteUrl(child.requestOrigin);
    return (await env.files.links.linked({ parts }, site, { until: child.deadline })).parts;
  }
  const sent: Part[] = [];
  for (const part of parts) {
    const id = referredId(part.url);
    sent.push(id === undefined ? part : { ...part, url: await uploaded(lease, client, id) });
  }
  return sent;
}

async function uploaded(lease: Lease, client: Client, id: string): Promise<string | undefined> {
  const { env, signal } = lease;
  const earlier = lease.child.uploads?.[id];
  const link = readLink(earlier ?? "");
  if (earlier !== undefined && !(link && hasExpired(link, env.tasks.now()))) return earlier;
  const file = await env.files.get(id);
  const { size, filename, mediaType, sha256 } = file;
  const source = { size, stream: () => env.files.store.read(file) };
  const { url } = await client.upload(source, { filename, mediaType, sha256, signal });
  await lease.write((_, child) => Object.assign(child, { uploads: { ...child.uploads, [id]: url } }));
  return url;
}

/** The child's parts, with each file of its store copied into this one. */
export async function fromChild(lease: Lease, parts: Part[]): Promise<Part[]> {
  if (!parts.some(({ url }) => url !== undefined) || lease.child.local) return parts;
  const taken: Part[] = [];
  for (const part of parts) taken.push(await copied(lease, part));
  return taken;
}

async function copied({ env, client, task, signal }: Lease, part: Part): Promise<Part> {
  if (referredId(part.url) !== undefined) throw invalid("a file's reference in place of its link");
  const sizeAndHash = factsOf(part);
  if (!sizeAndHash || !client || !isFileOf(client.card, part)) return part;
  const { filename: name, mediaType: type = ANY_BYTES } = part;
  const filename = name === undefined || nameFault(name) ? undefined : name;
  const mediaType = mediaTypeFault(type) ? ANY_BYTES : type;
  // Each read of the child names the file again, and a child may also give back one that it was sent.
  const known = (await env.files.store.ofHolder(task.id, sizeAndHash.sha256)).find(
    (file) => file.filename === filename && file.mediaType === mediaType,
  );
  if (known) return referenceTo(known, part);
  async function* body(from: Client): AsyncGenerator<Uint8Array> {
    yield* (await from.open(part, { signal })).stream;
  }
  const request = { ...sizeAndHash, caller: task.caller, filename, mediaType, signal };
  const file = await env.files.put(body(client), request).catch((error: unknown) => {
    if (!(error instanceof RefusedFile)) throw error;
    throw error.isOverLimit ? new ErrandError("LIMIT_EXCEEDED", error.message) : invalid("a file with the wrong hash");
  });
  await env.tasks.write(task.id, (tx) => tx.write(ADD_REF, task.id, file.id));
  return referenceTo(file, part);
}

function invalid(what: string): A2AError {
  return new A2AError("INVALID_AGENT_RESPONSE", `The agent sent ${what}.`);
}
