/** Turns the links in an incoming message into references, so that its task has the files for as long as it is kept. */
import type { Caller } from "../../protocol/caller.ts";
import { invalidParams } from "../../protocol/errors.ts";
import type { Message, Part } from "../../protocol/types.ts";
import { isFileOfUser } from "../../store/files/file-rows.ts";
import { hasExpired, readLink } from "./file-links.ts";
import type { Files } from "./files.ts";
import { referenceTo, referredId } from "./references.ts";

/** Long enough for `scan` and `reply` to read the file before the message is stored. */
const HOLD_MS = 3_600_000;

interface Sender {
  caller: Caller;
  /** Set if the sender is a task of this server, which passes references. */
  delegationId?: string;
}

export function hasUrlParts({ parts }: Message): boolean {
  return parts.some(({ url }) => url !== undefined);
}

export async function withAttachments(files: Files, sender: Sender, message: Message, now: number): Promise<Message> {
  const parts: Part[] = [];
  for (const [index, part] of message.parts.entries()) {
    const attached = part.url === undefined ? part : await attach(files, sender, part, now);
    if (typeof attached === "string")
      throw invalidParams({ field: `message.parts[${index}].url`, description: attached });
    parts.push(attached);
  }
  return { ...message, parts };
}

/** Resolves to the part to store, or to what is wrong with it. */
async function attach(files: Files, { caller, delegationId }: Sender, part: Part, now: number): Promise<Part | string> {
  if (referredId(part.url) !== undefined)
    return delegationId === undefined ? "is not a link. Send the part that an upload or a read of its task gave" : part;
  const link = readLink(part.url ?? "");
  if (!link) return part;
  const [file, isSigned] = await Promise.all([files.store.find(link.id), files.links.isSigned(link, caller)]);
  if (!isSigned) return file ? "was altered, or is another caller's upload. Upload the file yourself" : part;
  const again = link.isUpload ? "Upload the file again" : "Read its task again for a new link";
  if (hasExpired(link, now)) return `has expired. ${again}`;
  // Someone else's link stays a link, and ends when it expires.
  if (file && !isFileOfUser(file, caller)) return part;
  return file && (await files.store.hold(file.id, HOLD_MS)) ? referenceTo(file, part) : "names a file that was deleted";
}
