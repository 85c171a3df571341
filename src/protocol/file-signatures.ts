/** Finds where a binary file starts or ends, by its bytes. A2A does not say whether two `raw` parts are one file. */
import { mediaTypeOf } from "./media-types.ts";
import type { Part } from "./types.ts";

const ZIP_START = "PK\x03\x04";
/** A ZIP archive ends with this record: 22 bytes, whose last two give the length of a comment that follows. */
const ZIP_END = "PK\x05\x06";
const ZIP_END_LENGTH = 22;

/** PDF, PNG, JPEG, GIF, WebP or WAV, and MP3. These start a new file even under the same name. */
const MEDIA_STARTS = ["%PDF-", "\x89PNG\r\n\x1a", "\xff\xd8\xff", "GIF8", "RIFF", "ID3\x03", "ID3\x04"];
/** ZIP, gzip, 7z, RAR, xz, Zstandard, SQLite, FLAC, WebM and WebAssembly. */
const OTHER_STARTS = [
  ZIP_START,
  "\x1f\x8b\x08",
  "7z\xbc\xaf",
  "Rar!\x1a",
  "\xfd7zXZ",
  "\x28\xb5\x2f\xfd",
  "SQLite format 3\0",
  "fLaC",
  "\x1a\x45\xdf\xa3",
  "\0asm",
];

/** The first 48 bytes, one to a character. */
function headOf({ raw = "" }: Part): string {
  return atob(raw.slice(0, 64));
}

export function startsZip(part: Part): boolean {
  return headOf(part).startsWith(ZIP_START);
}

export function endsZip({ raw = "" }: Part): boolean {
  const tail = atob(raw.slice(4 * Math.max(0, Math.floor(raw.length / 4) - 400)));
  const at = tail.lastIndexOf(ZIP_END);
  const end = at + ZIP_END_LENGTH;
  return at >= 0 && end + tail.charCodeAt(end - 2) + 256 * tail.charCodeAt(end - 1) === tail.length;
}

/** Whether `next` starts a file of its own, and is not more of the one that `first` began. */
export function startsFile(next: Part, first: Part): boolean {
  const head = headOf(next);
  if (MEDIA_STARTS.some((start) => head.startsWith(start))) return true;
  if (first.filename) return false;
  // MP4 and its relatives have their signature after a length.
  if (OTHER_STARTS.some((start) => head.startsWith(start)) || head.startsWith("ftyp", 4)) return true;
  // Files of an unknown format share their first bytes. But so do frames of sound or video, lines of text, and padding.
  const signature = head.slice(0, 4);
  const isSignature = signature.length === 4 && new Set(signature).size > 2 && [...head].some((byte) => byte < "\t");
  return isSignature && !/^(audio|video|text)\//i.test(mediaTypeOf(first)) && headOf(first).startsWith(signature);
}
