/** Tools and callbacks may change the run context. A replay skips them, so each step records the fields that changed. */
import { inspect } from "node:util";
import type { StepAttempt, StepOptions, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { withOverrides } from "./overrides.ts";

const MAX_DEPTH = 32;
const IN_FULL = { depth: null, maxArrayLength: null, maxStringLength: null, customInspect: false };

interface Recorded {
  value: unknown;
  /** Each changed field, with its new value. A deleted field has no value. */
  changes?: [field: string, value?: unknown][];
}

/** Returns the task with a `step` that also records the changes to `context`, and makes them again on a replay. */
export function recordingChanges(task: TaskContext, context: unknown): TaskContext {
  const fields = isObject(context) ? context : {};
  const known = new Map(Object.entries(fields).map(([field, value]) => [field, fingerprint(value)]));

  const takeChanges = (): Recorded["changes"] => {
    const changes: Recorded["changes"] = [];
    for (const field of known.keys()) if (!Object.hasOwn(fields, field) && known.delete(field)) changes.push([field]);
    for (const [field, value] of Object.entries(fields)) {
      const print = fingerprint(value);
      if (known.get(field) === print) continue;
      if (!isData(value))
        throw new Failed(
          `The run context's field ${quote(field)} was set to something that cannot be recorded. Use plain data, or set it in the card's context function.`,
        );
      known.set(field, print);
      changes.push([field, value]);
    }
    return changes;
  };

  const step = async (
    name: string,
    work: (attempt: StepAttempt) => unknown,
    options?: StepOptions,
  ): Promise<unknown> => {
    let isReplayed = true;
    const record = async (attempt: StepAttempt): Promise<Recorded> => {
      isReplayed = false;
      const value = await work(attempt);
      const changes = takeChanges();
      return changes?.length ? { value, changes } : { value };
    };
    const { value, changes = [] } = await task.step(name, record, options);
    for (const [field, ...now] of isReplayed ? changes : []) {
      if (now.length > 0) fields[field] = now[0];
      else delete fields[field];
      if (now.length > 0) known.set(field, fingerprint(now[0]));
      else known.delete(field);
    }
    return value;
  };
  return withOverrides(task, { step: step as TaskContext["step"] });
}

/** Data is compared by its content, and anything else, such as a database client, by its identity. */
function fingerprint(value: unknown): unknown {
  return isData(value) ? inspect(value, IN_FULL) : value;
}

/** `parents` are the objects that contain the value. A cycle is not data. */
function isData(value: unknown, parents: object[] = []): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "function" && typeof value !== "symbol";
  if (value instanceof Date || value instanceof URL || ArrayBuffer.isView(value)) return true;
  if (parents.length >= MAX_DEPTH || parents.includes(value)) return false;
  const isCollection = Array.isArray(value) || value instanceof Map || value instanceof Set;
  if (!isCollection && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return false;
  const path = [...parents, value];
  return (isCollection ? [...value] : Object.values(value)).every((inner) => isData(inner, path));
}
