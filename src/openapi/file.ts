/** Reads and saves a document. The text keeps its BOM and line endings, so that saving it unchanged changes no byte. */
import { hash, randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { access, link, open, readFile, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { ErrandError } from "../protocol/errors.ts";

const MAX_SPEC_BYTES = 16 * 2 ** 20;

export interface SpecFile {
  text: string;
  /** A hash of the bytes. */
  revision: string;
}

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8. Save it in that encoding",
};

/** Saves in this process run one at a time, so that two saves of one revision cannot both pass the check. */
let saving: Promise<unknown> = Promise.resolve();

export async function openSpec(path: string): Promise<SpecFile> {
  try {
    const stats = await stat(path);
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (stats.size > MAX_SPEC_BYTES) throw new Error(`it is over the limit of ${MAX_SPEC_BYTES / 2 ** 20} MiB`);
    const bytes = await readFile(path);
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return { text, revision: revisionOf(bytes) };
  } catch (cause) {
    throw explain(`Cannot read ${path}`, cause);
  }
}

/**
 * Replaces the file atomically if it is still at the `expected` revision, or creates it if none is expected. Otherwise
 * it throws `SPEC_CHANGED`, and the file stays as it is.
 */
export function saveSpec(path: string, text: string, expected: string | undefined): Promise<SpecFile> {
  const saved = saving.then(() => write(path, text, expected));
  saving = saved.catch(() => {});
  return saved.catch((cause) => {
    throw cause instanceof ErrandError ? cause : explain(`Cannot save ${path}`, cause);
  });
}

async function write(path: string, text: string, expected: string | undefined): Promise<SpecFile> {
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_SPEC_BYTES) throw new Error(`it would be over the limit of ${MAX_SPEC_BYTES / 2 ** 20} MiB`);
  const saved = { text, revision: revisionOf(bytes) };
  // Write to the target of a symbolic link, so that the link is kept.
  const target = await realpath(path).catch(() => resolve(path));
  const checkUnchanged = async (): Promise<void> => {
    if ((await readFile(target).then(revisionOf, ignoreMissing)) !== expected) throw changed(path, expected);
  };
  await checkUnchanged();
  if (saved.revision === expected) return saved;
  // Check the permission, because a rename would replace a read-only file too.
  if (expected !== undefined) await access(target, constants.W_OK);

  const temporary = join(dirname(target), `.${basename(target).slice(0, 50)}.${randomUUID()}.tmp`);
  const file = await open(temporary, "wx");
  try {
    try {
      if (expected !== undefined) await file.chmod((await stat(target)).mode);
      await file.writeFile(bytes);
      await file.sync();
    } finally {
      await file.close();
    }
    if (expected === undefined && (await linkNew(temporary, target))) return saved;
    await checkUnchanged();
    await rename(temporary, target);
    return saved;
  } finally {
    await rm(temporary, { force: true });
  }
}

/** A link, unlike a rename, fails if the name has been taken. Not every file system has links. */
function linkNew(existing: string, name: string): Promise<boolean> {
  return link(existing, name).then(
    () => true,
    () => false,
  );
}

function revisionOf(bytes: Uint8Array): string {
  return hash("sha256", bytes);
}

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}

function changed(path: string, expected: string | undefined): ErrandError {
  const message =
    expected === undefined
      ? `${path} exists already, and was left as it is. Choose another name.`
      : `${path} has changed on disk since it was opened, and was left as it is. Open it again, and repeat the edit.`;
  return new ErrandError("SPEC_CHANGED", message);
}

function explain(what: string, cause: unknown): ErrandError {
  const { code = "", message } = cause as NodeJS.ErrnoException;
  return new ErrandError("INVALID_OPTIONS", `${what}: ${REASONS[code] ?? message}.`, { cause });
}
