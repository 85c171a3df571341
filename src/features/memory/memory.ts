/** Adds `task.memory`. Outside a step each call is an operation. Inside one it goes straight to the store. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import type { Memory } from "../../agent/memory.ts";
import type { Feature, OperationTools } from "../../engine/feature.ts";
import { maskedJson } from "../../engine/masked-json.ts";
import { memoryFor } from "../../engine/memory/estimates.ts";
import { toTypedRecord } from "../../engine/recordable.ts";
import { readableJson } from "../../engine/records/readable-json.ts";
import { decodeTyped, isEncoded } from "../../engine/records/typed-value.ts";
import type { Transition } from "../../engine/transaction.ts";
import { must } from "../../protocol/fields.ts";
import { type Json, quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { type CopySource, dropAtCompletion } from "../journal-copies/journal-copies.ts";
import { putValue, readEntries, readValue } from "./rows.ts";

/** A key is in an index, which PostgreSQL limits to about 2,700 bytes. */
const MAX_KEY_LENGTH = 300;
/** The operator sees this much of a written value. A task that reads one as short keeps its copy, until an erasure. */
const MAX_SHORT_LENGTH = 2000;

const keyText = z.string(must("text")).max(MAX_KEY_LENGTH, `must have at most ${MAX_KEY_LENGTH} characters`);
const keySchema = option.object({ key: keyText.min(1, "must not be empty") });
const listSchema = option.object({
  prefix: keyText.default(""),
  last: option.count(1).default(100),
  maxBytes: option.count(1).optional(),
});

export function memories(env: FeatureEnvironment): Feature {
  return { operations: (tools) => ({ memory: memoryOf(env, tools) }) };
}

/** A short value is searched for secrets only when it is read, so that a write does not wait for that. */
function excerptOf(stored: Json): string {
  const json = JSON.stringify(stored);
  if (json.length <= MAX_SHORT_LENGTH) return json;
  return maskedJson(isEncoded(stored) ? (readableJson(stored) ?? json) : json, MAX_SHORT_LENGTH);
}

function memoryOf({ store, limits }: FeatureEnvironment, { run, perform, checked }: OperationTools): Memory {
  /** The writes that the code has called, and that have not resolved. */
  let writing = 0;
  const checkKey = (method: string, key: unknown): string =>
    checked(() => run.redactor.mask(option.parse(keySchema, { key }, `The call of memory.${method}()`).key));

  /** `sourceOf` says where the value can be found again. If it gives nothing, the journal keeps its copy. */
  const read = <Value extends Json | undefined>(
    name: string,
    load: () => Promise<Value>,
    sourceOf: (value: Value, json: string) => CopySource | undefined,
  ): Promise<Value> => {
    let json = "";
    const live = async (): Promise<Value> => {
      // A write that was called earlier, and not awaited, comes first.
      if (writing > 0) await nextTurn().then(() => run.write(() => {}));
      return run.loadLarge(async (memory) => {
        const value = await load();
        json = JSON.stringify(value) ?? "";
        memory.add(memoryFor(json));
        return value;
      });
    };
    if (run.attempt) return live().then((value) => run.redactor.withLinks(value));
    return perform("memory", name, () => ({
      live: async (operation) => {
        const value = await live();
        const source = sourceOf(value, json);
        if (source) dropAtCompletion(operation, json, source);
        const { onRecord } = operation;
        operation.onRecord = (tx) => {
          onRecord?.(tx);
          tx.audit({ kind: "remembered", call: name, key: operation.key });
        };
        return value;
      },
    }));
  };

  const write = async (method: string, given: unknown, value: unknown): Promise<void> => {
    const key = checkKey(method, given);
    const what = `the memory's value for ${quote(key)}`;
    // Other tasks read it too. Only this one, and those that resume it, get its links back.
    const stored = run.redactor.withoutLinks(checked(() => toTypedRecord(value, `T${what.slice(1)}`, limits)));
    run.redactor.checkResult(stored, what);
    const excerpt = stored === undefined ? undefined : excerptOf(run.redactor.mask(stored));
    const put: Transition = (tx) => {
      tx.rows.push(...putValue(tx.current, key, stored));
      tx.audit({ kind: "remembered", call: `${method} ${key}`, value: excerpt });
    };
    // An attempt that has timed out must not overwrite what its retry has written.
    if (run.attempt?.over) return;
    writing++;
    try {
      if (run.attempt) await run.write(put);
      else
        await perform("memory", `${method} ${key}`, () => ({
          live: async (operation) => void Object.assign(operation, { onRecord: put }),
        }));
    } finally {
      writing--;
    }
  };

  return {
    async get<Value>(given: string) {
      const key = checkKey("get", given);
      const sourceOf = (_: unknown, json: string): CopySource | undefined =>
        json.length > MAX_SHORT_LENGTH ? { key } : undefined;
      return decodeTyped(await read(`get ${key}`, () => readValue(store.db, run.task, key), sourceOf)) as
        | Value
        | undefined;
    },
    set: (key: string, value: unknown) => write("set", key, value) as never,
    delete: (key) => write("delete", key, undefined),
    async list<Value>(options: unknown = {}) {
      const { maxBytes = Infinity, ...range } = checked(() =>
        option.parse(listSchema, options, "The call of memory.list()"),
      );
      const query = { ...range, maxBytes: Math.min(maxBytes, limits.conversationBytes) };
      const entries = await read(
        `list ${range.prefix}`.trim(),
        () => readEntries(store.db, run.task, query),
        (found) => {
          const [through] = found.at(-1) ?? [];
          return through === undefined ? undefined : { prefix: range.prefix, through, last: found.length };
        },
      );
      return new Map(entries.map(([key, value]) => [key, decodeTyped(value) as Value]));
    },
  };
}
