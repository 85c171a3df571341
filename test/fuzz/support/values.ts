/** Values that parsers, stores and objects used as maps tend to get wrong. */
import fc from "fast-check";

export const inheritedKey = fc.constantFrom("__proto__", "constructor", "toString", "valueOf", "hasOwnProperty");

export const oddText = fc.oneof(
  inheritedKey,
  fc.constantFrom(
    ...["", " ", "\0", "a\0b", "\r\n", "\ud800", "a\udc00", "\ufffd", "\uffff", "\ufeff", "\u2028", "🌊", "İß"],
    ...["0", "-1", "1e999", "NaN", "null", "true", "9".repeat(40), "length", "then", "toJSON"],
    ...["%", "%00", "%ED%A0%80", "..", "/", "\\", ":", "#", "#/", "*", "*/*", "{}", "$&", "'", '"', "`", "(", "<a>"],
    ...["0000-01-01T00:00:00Z", "9999-12-31T23:59:59.999999999-23:59", "2030-02-30T24:00:60Z"],
    ...["x".repeat(1024), "é".repeat(1024), "x".repeat(1025), " ".repeat(9000)],
  ),
  fc.string({ unit: "binary", maxLength: 8 }),
  fc.string({ maxLength: 8 }),
);

/** Stands for JSON text that `JSON.stringify` cannot write. */
const raw = (kind, size) => `<raw ${kind} ${size}>`;
const RAW = {
  number: (size) => `1e${size}`,
  arrays: (size) => "[".repeat(size) + "]".repeat(size),
  objects: (size) => `${'{"a":'.repeat(size)}1${"}".repeat(size)}`,
};

export function toJson(value) {
  return JSON.stringify(value).replace(/"<raw (number|arrays|objects) (\d+)>"/g, (_, kind, size) => RAW[kind](+size));
}

const scalar = fc.oneof(
  { weight: 3, arbitrary: oddText },
  fc.constantFrom(null, true, false, 0, 1, 2, -1, 0.5, 2 ** 31 - 1, 2 ** 31, 2 ** 53 - 1, 2 ** 63, 1e308, 5e-324),
);

/** `Object.fromEntries` makes `__proto__` a key like any other, as `JSON.parse` does. */
export const objectOf = (value) => fc.array(fc.tuple(oddText, value), { maxLength: 3 }).map(Object.fromEntries);
const holding = (value) => fc.oneof(fc.array(value, { maxLength: 3 }), objectOf(value));

/** All of it is within every limit. */
export const oddJson = fc.oneof({ weight: 3, arbitrary: scalar }, holding(scalar), holding(holding(scalar)));

export const hostileJson = fc.oneof(
  { weight: 8, arbitrary: oddJson },
  fc.constantFrom({ toString: 1, valueOf: 1 }, [{ toString: 1, valueOf: 1 }], [null], [[]], {}, []),
  fc.oneof(
    fc.constant(raw("number", 999)),
    fc
      .tuple(fc.constantFrom("arrays", "objects"), fc.constantFrom(59, 60, 62, 64, 250, 20_000))
      .map(([kind, size]) => raw(kind, size)),
  ),
);
