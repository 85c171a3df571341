import fc from "fast-check";
import { expect, test } from "vitest";
import { EditedRows } from "./edited-rows.ts";
import { CommittedRows } from "./rows.ts";

const INDEX = { dueAt: (row) => row.due ?? undefined, tags: { marked: (row) => row.marked } };

const row = fc.record({ due: fc.option(fc.nat(5)), marked: fc.boolean() });
const edit = fc.record({ kind: fc.constantFrom("set", "delete", "modify"), key: fc.constantFrom(..."abcde"), row });
const transaction = fc.record({ edits: fc.array(edit, { maxLength: 4 }), commits: fc.boolean() });

function expectRows(rows, model) {
  const sorted = (entries) => entries.toSorted(([a], [b]) => a.localeCompare(b));
  const all = sorted([...model]);
  expect(sorted(rows.all())).toEqual(all);
  expect(sorted(rows.tagged("marked"))).toEqual(all.filter(([, { marked }]) => marked));
  expect(sorted(rows.due(3))).toEqual(all.filter(([, { due }]) => due !== null && due <= 3));
}

test("rows in a transaction, after its commit and in the store all match a plain Map", () => {
  const property = fc.property(fc.array(transaction, { maxLength: 12 }), (transactions) => {
    let [committed, model] = [new CommittedRows(INDEX), new Map()];
    const table = new Map();
    for (const { edits, commits } of transactions) {
      const [rows, edited] = [new EditedRows(committed), structuredClone(model)];
      for (const { kind, key, row } of edits) {
        for (const target of [rows, edited]) {
          if (kind === "modify") Object.assign(target.get(key) ?? {}, row);
          else target[kind](key, { ...row });
        }
      }
      expect(rows.nextDue).toBe(Math.min(...Array.from(edited.values(), ({ due }) => due ?? Infinity)));
      expectRows(rows, edited);
      if (commits) {
        for (const { number, key, row } of rows.seal()) table.set(number, structuredClone({ number, key, row }));
        [committed, model] = [rows.commit(), edited];
      }
      expectRows(committed, model);
      expect(
        new CommittedRows(
          INDEX,
          [...table.values()].filter(({ row }) => row),
        ).all(),
      ).toEqual(committed.all());
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
