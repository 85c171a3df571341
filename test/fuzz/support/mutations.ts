/** A few changes to what is valid get much further into a parser than random bytes do. */
import fc from "fast-check";
import { hostileJson, oddText, toJson } from "./values.ts";

const isHolder = (node) => typeof node === "object" && node !== null;
const place = fc.noBias(fc.nat(9999));
const pick = (list, at) => list[at % list.length];

/** Each `[holder, key]` under `node`. */
function slotsOf(node) {
  return isHolder(node) ? Object.keys(node).flatMap((key) => [[node, key], ...slotsOf(node[key])]) : [];
}

function put(holder, key, value) {
  Object.defineProperty(holder, key, {
    value: structuredClone(value),
    enumerable: true,
    writable: true,
    configurable: true,
  });
}

function add(holder, key, value) {
  if (Array.isArray(holder)) holder.push(structuredClone(value));
  else put(holder, key, value);
}

function remove(holder, key) {
  if (Array.isArray(holder)) holder.splice(Number(key), 1);
  else delete holder[key];
}

const CHANGES = {
  replace: (holder, key, { value }) => put(holder, key, value),
  retext: (holder, key, { text }) => put(holder, key, text),
  remove,
  add: (holder, _, { text, value }) => add(holder, text, value),
  repeat: (holder, key, { text }) => add(holder, text, holder[key]),
  wrap: (holder, key) => put(holder, key, [holder[key]]),
  graft: (holder, key, _, [from, name]) => put(holder, key, from[name]),
  move: (holder, _, __, [from, name]) => add(holder, Array.isArray(from) ? "0" : name, from[name]),
  rename(holder, key, { text, other }) {
    const value = holder[key];
    remove(holder, key);
    add(holder, other % 2 ? text : key.replace(/[A-Z]/g, "_$&").toLowerCase(), value);
  },
  splice(holder, key, { text, other }) {
    const old = holder[key];
    if (typeof old !== "string") return put(holder, key, other % 3);
    const at = other % (old.length + 1);
    put(holder, key, old.slice(0, at) + text + old.slice(at));
  },
};

const change = fc.record({
  kind: fc.noBias(fc.constantFrom("replace", "replace", ...Object.keys(CHANGES))),
  at: place,
  other: place,
  text: fc.noBias(oddText),
  value: fc.noBias(hostileJson),
});

function changed(sample, changes) {
  const root = [JSON.parse(JSON.stringify(sample))];
  for (const one of changes) {
    const slots = slotsOf(root);
    if (slots.length > 0) CHANGES[one.kind](...pick(slots, one.at), one, pick(slots, one.other));
  }
  return root[0] ?? null;
}

/** The JSON text of one of the samples, with up to `most` of its values and keys changed. */
export function mutatedJson(samples, most = 3) {
  return fc
    .tuple(fc.noBias(fc.constantFrom(...samples)), fc.array(change, { minLength: 1, maxLength: most }))
    .map(([sample, changes]) => toJson(changed(sample, changes)));
}

/** Text or bytes, with up to `most` stretches replaced by `pieces`. */
export function spliced(wholes, pieces, most = 3) {
  const edit = fc.tuple(place, fc.constantFrom(0, 0, 1, 1, 2, 8, 40), fc.noBias(pieces));
  const join = (parts) => (typeof parts[0] === "string" ? parts.join("") : Buffer.concat(parts));
  const apply = (whole, [where, length, piece]) => {
    const at = where % (whole.length + 1);
    return join([whole.slice(0, at), piece, whole.slice(at + length)]);
  };
  return fc.tuple(wholes, fc.array(edit, { maxLength: most })).map(([whole, edits]) => edits.reduce(apply, whole));
}

/** Mostly mutated JSON, and now and then text that may be no JSON at all. */
export function mutatedText(samples) {
  const json = mutatedJson(samples);
  return fc.oneof({ weight: 9, arbitrary: json }, spliced(json, oddText));
}
