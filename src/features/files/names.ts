/** A file's name and type go into response headers, and a client may save the file under that name. */
import mime from "mime";
import { quote } from "../../protocol/json.ts";
import { ANY_BYTES } from "./files.ts";

const MAX_LENGTH = 255;
const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+( *;[ -~]*)?$/;

export function nameFault(name: string): string | undefined {
  if (/[/\\]|^\.{0,2}$/.test(name)) return `must be a file's name with no path, and ${quote(name)} is not`;
  if (name.length > MAX_LENGTH) return `must have at most ${MAX_LENGTH} characters`;
  return /[\p{Cc}\p{Surrogate}]/u.test(name) ? "must have no control character" : undefined;
}

export function mediaTypeFault(type: string): string | undefined {
  return type.length <= MAX_LENGTH && MEDIA_TYPE.test(type) ? undefined : "must be a media type, such as text/csv";
}

export function typeOfName(name = ""): string {
  return (name.includes(".") && mime.getType(name)) || ANY_BYTES;
}
