/** The one document that the workbench has open. It is always a file, and the file is the source of truth. */
import { existsSync } from "node:fs";
import { mkdir, stat } from "node:fs/promises";
import { join, parse, relative, resolve } from "node:path";
import filenamify from "filenamify";
import { checkResponse } from "../../openapi/contract.ts";
import { freeName } from "../../openapi/definition.ts";
import { newSpec } from "../../openapi/edit.ts";
import { openSpec, type SpecFile, saveSpec } from "../../openapi/file.ts";
import { type A2AOperation, isA2A, type Spec } from "../../openapi/model.ts";
import { readSpec, skimSpec } from "../../openapi/read.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { WorkspaceStore } from "../workspace/workspace-store.ts";
import type { Applied, Edit, Outline, Preview } from "./api.ts";
import { applyEdit, differenceOf, warningsOf } from "./edits.ts";

/** A browser does not say where a chosen file is, so the workbench works on a copy. */
const IMPORTS = join(".errand", "imported");
const NEW_FILE = "openapi.yaml";
const LAST_OPENED = "process/document";
const MAX_UNDOS = 20;

interface Opened extends SpecFile {
  path: string;
  spec: Spec;
  /** Changes when the file does. It comes from `stat`, so checking it needs no read. */
  stamp: string;
}

export class DocumentStore {
  readonly #folder: string;
  readonly #workspace: WorkspaceStore | undefined;
  #opened: Opened | undefined;
  /** What was open before each recent edit and import. `after` is the revision that it led to. */
  #undos: { after: string; path: string; text?: string }[] = [];

  /** New files go into `folder`, and paths are shown relative to it. `workspace` remembers which file is open. */
  constructor(folder: string, workspace?: WorkspaceStore) {
    this.#folder = folder;
    this.#workspace = workspace;
  }

  /** Opens the document that was open last time, or else the folder's `openapi.yaml` if that has A2A operations. */
  async reopen(): Promise<void> {
    const last = this.#workspace?.get(LAST_OPENED);
    const opened = await load(resolve(this.#folder, last ?? NEW_FILE)).catch(() => undefined);
    if (last !== undefined || opened?.spec.operations.some(isA2A)) this.#opened = opened;
  }

  /** Throws if the file is not an OpenAPI document at all. Smaller problems become the outline's findings. */
  async open(file: string): Promise<void> {
    const opened = await load(resolve(this.#folder, file));
    mustBeReadable(opened.spec, file);
    this.#show(opened);
  }

  async import(name: string, text: string): Promise<void> {
    mustBeReadable(skimSpec(text, name), name);
    await mkdir(join(this.#folder, IMPORTS), { recursive: true });
    const wanted = join(this.#folder, IMPORTS, filenamify(name));
    const isThere = (await openSpec(wanted).catch(() => undefined))?.text === text;
    const path = isThere ? wanted : freePath(wanted);
    if (!isThere) await saveSpec(path, text, undefined);
    const before = this.#opened;
    await this.open(path);
    if (before) this.#keepUndo({ path: before.path });
  }

  /** The document as it is on disk now. A deleted file keeps its last content, and cannot be saved. */
  async current(): Promise<Opened | undefined> {
    const opened = this.#opened;
    if (!opened || (await stampOf(opened.path)) === opened.stamp) return opened;
    const reloaded = await load(opened.path).catch(() => opened);
    if (this.#opened === opened) this.#opened = reloaded;
    return this.#opened;
  }

  async outline(): Promise<Outline | undefined> {
    const opened = await this.current();
    return opened && this.#outlineOf(opened);
  }

  async require(): Promise<Opened> {
    const opened = await this.current();
    if (!opened)
      throw new ErrandError("NO_DOCUMENT", "No document is open. Import one, or save a request to start one.");
    return opened;
  }

  async operation(id: string): Promise<{ spec: Spec; operation: A2AOperation }> {
    const { spec } = await this.require();
    const operation = spec.operations.filter(isA2A).find((one) => one.id === id);
    if (!operation) throw new ErrandError("NO_OPERATION", `The document no longer has an A2A operation ${quote(id)}.`);
    return { spec, operation };
  }

  /** Returns a function that checks a response against the operation's `responseSchema`, if it has one. */
  async contractOf(id: string): Promise<((response: unknown) => string[]) | undefined> {
    const { spec, operation } = await this.operation(id);
    if (operation.responseSchema === undefined) return undefined;
    return (response) => {
      const verdict = checkResponse(spec, operation, response);
      if (verdict.status === "unchecked") return [`responseSchema cannot be used. ${verdict.reason}`];
      if (verdict.status !== "differs") return [];
      return verdict.violations.map(
        ({ field, description }) => `Against responseSchema: ${field || "it"} ${description}.`,
      );
    };
  }

  async preview(edit: Edit): Promise<Preview> {
    const { path, text, revision } = await this.#base();
    const difference = differenceOf(revision === undefined ? "" : text, applyEdit(text, edit).text);
    return { name: relative(this.#folder, path), revision, difference, warnings: warningsOf(edit) };
  }

  /** `revision` is the one that the preview returned. If the file has changed since, nothing is written. */
  async apply(edit: Edit, revision: string | undefined): Promise<Applied> {
    const base = await this.#base();
    if (base.revision !== revision) {
      throw new ErrandError(
        "SPEC_CHANGED",
        "The file has changed on disk since this was shown, and was left as it is.",
      );
    }
    const { text, id } = applyEdit(base.text, edit);
    await saveSpec(base.path, text, revision);
    const opened = await load(base.path);
    this.#show(opened);
    this.#keepUndo({ path: base.path, text: base.text });
    return { id, outline: this.#outlineOf(opened) };
  }

  /** Takes back the edit or the import that led to `revision`. A file that has changed since is left as it is. */
  async undo(revision: string): Promise<void> {
    const undo = this.#undos.findLast(({ after }) => after === revision);
    if (!undo) throw new ErrandError("NO_DOCUMENT", "This can no longer be undone: the workbench has restarted.");
    if (undo.text !== undefined) await saveSpec(undo.path, undo.text, revision);
    this.#show(await load(undo.path));
    this.#undos = this.#undos.filter((one) => one !== undo);
  }

  #keepUndo(before: { path: string; text?: string }): void {
    this.#undos = [...this.#undos, { ...before, after: this.#opened?.revision ?? "" }].slice(-MAX_UNDOS);
  }

  #show(opened: Opened): void {
    this.#opened = opened;
    this.#workspace?.set(LAST_OPENED, relative(this.#folder, opened.path));
  }

  async #base(): Promise<{ path: string; text: string; revision?: string }> {
    return (await this.current()) ?? { path: freePath(join(this.#folder, NEW_FILE)), text: newSpec(NEW_FILE) };
  }

  #outlineOf({ path, revision, spec }: Opened): Outline {
    const operations = spec.operations.map((operation) => ({
      id: operation.id,
      kind: operation.kind,
      summary: operation.summary,
      label: isA2A(operation)
        ? `${operation.settings.binding} ${operation.settings.version}`
        : operation.protocol.toUpperCase(),
    }));
    return {
      path,
      name: relative(this.#folder, path),
      revision,
      title: spec.title,
      findings: spec.findings,
      operations,
    };
  }
}

async function load(path: string): Promise<Opened> {
  const stamp = await stampOf(path);
  const file = await openSpec(path);
  return { ...file, path, stamp, spec: readSpec(file.text, path) };
}

function stampOf(path: string): Promise<string> {
  return stat(path, { bigint: true }).then(
    ({ ino, size, ctimeNs }) => `${ino} ${size} ${ctimeNs}`,
    () => "",
  );
}

function freePath(wanted: string): string {
  const { dir, name, ext } = parse(wanted);
  return join(dir, freeName(name, (one) => existsSync(join(dir, one + ext))) + ext);
}

function mustBeReadable({ document, findings: [first] }: Spec, name: string): void {
  if (!document) throw invalidOptions(`${name}:${first?.line}: ${first?.message}`);
}
