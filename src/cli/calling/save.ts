import { access, constants, link, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import filenamify from "filenamify";
import mime from "mime";
import { ErrandError } from "../../protocol/errors.ts";
import { isFileOf } from "../../protocol/files.ts";
import { mediaTypeOf } from "../../protocol/media-types.ts";
import type { Artifact, Part } from "../../protocol/types.ts";
import { filesIn } from "./artifact-files.ts";
import { type Downloader, download } from "./download.ts";

const EXTENSION = /(\.tar)?\.[a-z\d]{1,10}$/i;
/** At three bytes to a character, this leaves room for a number and an extension within a file system's 255. */
const MAX_STEM_LENGTH = 72;

export async function makeFolder(dir: string): Promise<void> {
  try {
    await mkdir(dir, { recursive: true });
    await access(dir, constants.W_OK);
  } catch (cause) {
    const message = `Cannot save in ${dir}: ${(cause as Error).message}. Give --save a folder that you can write to.`;
    throw new ErrandError("INVALID_OPTIONS", message, { cause });
  }
}

/**
 * Yields the path of each file that it writes. It skips a `url` part that is not in the agent's own store, because the
 * agent must not choose what we fetch. `numbers` holds the last number used for each name, across the
 * artifacts of one save.
 */
export async function* saveArtifact(
  dir: string,
  artifact: Artifact,
  numbers: Map<string, number>,
  downloader: Downloader,
): AsyncGenerator<string> {
  for (const part of filesIn(artifact.parts)) {
    if (part.url !== undefined && !isFileOf(downloader.client.card, part)) continue;
    const partial = part.url === undefined ? undefined : await download(downloader, dir, part);
    const [stem, extension] = safeName(part.filename || artifact.name || artifact.artifactId, part);
    for (;;) {
      const number = (numbers.get(stem + extension) ?? 0) + 1;
      numbers.set(stem + extension, number);
      const path = join(dir, `${stem}${number > 1 ? `-${number}` : ""}${extension}`);
      if (!(await create(path, part, partial))) continue;
      yield path;
      break;
    }
  }
}

function safeName(wanted: string, part: Part): [stem: string, extension: string] {
  const name = wanted.split(/[/\\]/).findLast(Boolean) ?? "";
  const [own = ""] = EXTENSION.exec(name) ?? [];
  // A leading dot hides a file, and a leading dash makes it an option to the next command.
  const stem = name.slice(0, name.length - own.length).replace(/^[-.\s]+/, "");
  // filenamify never truncates what follows the last dot, so truncate here.
  const safe = filenamify(stem.normalize().slice(0, MAX_STEM_LENGTH) || "artifact", { replacement: "_" });
  return [safe, own || `.${mime.getExtension(mediaTypeOf(part)) ?? (part.text === undefined ? "bin" : "txt")}`];
}

function contentOf({ text, raw, data }: Part): string | Buffer {
  return raw === undefined ? (text ?? `${JSON.stringify(data, undefined, 2)}\n`) : Buffer.from(raw, "base64");
}

/** Like `rename`, but it never replaces a file. */
async function move(from: string, to: string): Promise<void> {
  try {
    await link(from, to);
  } catch (error) {
    if (/^(EEXIST|ENOENT)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
    // The file system has no hard links, so reserve the name first.
    await writeFile(to, "", { flag: "wx" });
    await rename(from, to);
  }
  await rm(from, { force: true });
}

/** Resolves to false if the name is taken, even by a symbolic link. */
async function create(path: string, part: Part, partial: string | undefined): Promise<boolean> {
  try {
    await (partial === undefined ? writeFile(path, contentOf(part), { flag: "wx" }) : move(partial, path));
    return true;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw new ErrandError("CANNOT_SAVE", `Cannot save ${path}: ${(cause as Error).message}.`, { cause });
  }
}
