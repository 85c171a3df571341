/** Two pages and the workspace's file, with no browser. */
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { WorkspaceStore } from "../../src/workbench/workspace/workspace-store.ts";
import { Replica } from "../../ui/state/saving/replica.ts";
import { Scrubber } from "../../ui/state/secrets.ts";
import { tempDir } from "../support/process.ts";

const SECRET = "open-sesame-42";

function pageOn(folder, writer, secret = []) {
  const store = new WorkspaceStore(folder);
  const page = { notes: {}, conflicts: [], sync, replica: undefined };
  const write = (notes) => Object.assign(page, { notes });
  const notes = { schema: z.record(z.string(), z.unknown()), read: () => page.notes, write };
  const scrubber = () => new Scrubber({ tabs: [], history: [], saved: [], environments: [] }, { secret });
  page.replica = new Replica(new Map([["notes", notes]]), writer, scrubber, (undo) => page.conflicts.push(undo));
  let [after, path] = [0, undefined];
  /** Returns how many changes it sent. */
  function sync() {
    const changes = page.replica.differences().filter(({ base, text }) => base !== text);
    const result = store.sync({ path, writer, after, changes });
    [after, path] = [result.entries.at(-1)?.revision ?? after, result.path];
    page.replica.receive(result.entries);
    return changes.length;
  }
  sync();
  return page;
}

function twoPages(note, secret = []) {
  const folder = tempDir();
  const first = pageOn(folder, "first", secret);
  first.notes = { a: note };
  first.sync();
  const second = pageOn(folder, "second");
  const settle = () => {
    for (const page of [first, second, second, first]) page.sync();
    expect([first.sync(), second.sync()]).toEqual([0, 0]);
  };
  return { folder, first, second, settle };
}

test("edits of different fields, items and entries all stay", () => {
  const { first, second, settle } = twoPages({ url: "", body: "", list: [{ id: "0" }] });
  first.notes = { a: { url: "U", body: "", list: [{ id: "0" }, { id: "1" }] }, b: {} };
  second.notes = { a: { url: "", body: "B", list: [{ id: "2" }] }, c: {} };
  settle();
  expect(first.notes).toEqual({ a: { url: "U", body: "B", list: [{ id: "2" }, { id: "1" }] }, b: {}, c: {} });
  expect([second.notes, first.conflicts, second.conflicts]).toEqual([first.notes, [], []]);
});

test("of two edits of one field, the one that was replaced can be brought back", () => {
  const { first, second, settle } = twoPages({ body: "" });
  first.notes = { a: { body: "first" } };
  second.notes = { a: { body: "second" } };
  settle();
  expect(first.notes.a.body).toBe("second");
  second.conflicts[0]();
  settle();
  expect([first.notes.a.body, second.notes.a.body]).toEqual(["first", "first"]);
});

test("an edit beats a deletion, and a deletion alone reaches the other page", () => {
  const { first, second, settle } = twoPages({ body: "" });
  first.notes = {};
  second.notes = { a: { body: "typed" } };
  settle();
  expect(first.notes).toEqual({ a: { body: "typed" } });
  first.notes = {};
  settle();
  expect(second.notes).toEqual({});
});

test("a secret stays in its own page through the other's edits, and a later mark erases it from the file", () => {
  const secrets = [SECRET];
  const { folder, first, second, settle } = twoPages({ rows: [{ value: SECRET }], later: "marked-later" }, secrets);
  second.notes = { a: { ...second.notes.a, rows: [{ value: "new" }, ...second.notes.a.rows] } };
  secrets.push("marked-later");
  settle();
  expect(first.notes.a).toEqual({ rows: [{ value: "new" }, { value: SECRET }], later: "marked-later" });
  expect(JSON.stringify(second.notes)).not.toContain(SECRET);
  expect(readFileSync(join(folder, ".errand/workbench/workspace.db"), "utf8")).not.toMatch(/sesame|marked-later/);
});

test("a reload keeps what was typed after a save whose answer never came", () => {
  const { folder, first } = twoPages({ body: "" });
  first.notes = { a: { body: "hel" } };
  const store = new WorkspaceStore(folder);
  const { path } = store.sync({ writer: "first", after: 0, changes: [] });
  store.sync({ path, writer: "first", after: 0, changes: first.replica.differences() });
  first.notes = { a: { body: "hello" } };
  const reloaded = pageOn(folder, "reloaded");
  reloaded.replica.recover(first.replica.differences(), true);
  expect([reloaded.notes.a.body, reloaded.conflicts]).toEqual(["hello", []]);
});

test("a page from another folder stores nothing, and an entry that cannot be read is left alone", () => {
  const { folder, first, second, settle } = twoPages({});
  const store = new WorkspaceStore(folder);
  const changes = [{ key: "notes/x", text: "7", revision: 0 }];
  const { path, entries } = store.sync({ path: "elsewhere", writer: "other", after: 0, changes });
  expect(entries.map(({ key }) => key)).toEqual(["notes/a"]);
  store.sync({ path, writer: "other", after: 0, changes });
  settle();
  expect([first.notes, second.notes, store.get("notes/x")]).toEqual([{ a: {} }, { a: {} }, "7"]);
});

test("a file that is deleted under a running workbench is started anew", () => {
  const { folder, first, second, settle } = twoPages({ body: "old" });
  rmSync(join(folder, ".errand"), { recursive: true });
  first.notes = { a: { body: "new" } };
  settle();
  expect([second.notes, pageOn(folder, "third").notes]).toEqual([first.notes, first.notes]);
});

test("a damaged file is named, and is not overwritten", () => {
  const folder = tempDir();
  const file = join(folder, ".errand/workbench/workspace.db");
  mkdirSync(join(file, ".."), { recursive: true });
  writeFileSync(file, "x".repeat(4096));
  const store = new WorkspaceStore(folder);
  store.set("process/document", "api.yaml");
  expect(() => store.sync({ writer: "w", after: 0, changes: [] })).toThrow(/workspace\.db: .*Move it away/);
  expect(readFileSync(file, "utf8")).toBe("x".repeat(4096));
});

test("a secret that was sent stays one, until the user says that it is none", () => {
  const saved = (variables, marks = {}, headers = []) => {
    const tabs = [{ draft: { auth: { kind: "none" }, headers } }];
    const workspace = { tabs, history: [], saved: [], environments: [{ variables }] };
    return new Scrubber(workspace, { earlier: [SECRET], ...marks }).text(SECRET);
  };
  expect(saved([{ name: "key", value: "a-newer-secret", secret: true }])).toBe("{{unsaved-secret}}");
  expect(saved([{ name: "key", value: SECRET, secret: false }])).toBe(SECRET);
  expect(saved([], { notSecret: [SECRET] })).toBe(SECRET);
  expect(saved([], {}, [{ name: "X-Key", value: `Key ${SECRET}`, secret: false }])).toBe(SECRET);
});
