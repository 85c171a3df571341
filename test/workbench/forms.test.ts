/** The fields, the answer and the errors that a schema and typed text give. */
import { expect, test } from "vitest";
import { z } from "zod";
import { hintOf, refusalsIn } from "../../ui/forms/check.ts";
import { allFields } from "../../ui/forms/field.ts";
import { readForm } from "../../ui/forms/read-form.ts";

const fromZod = (schema) => z.toJSONSchema(schema, { io: "input" });
const objectOf = (properties, ...required) => ({ type: "object", properties, required });
/** The answer's JSON, or else its errors. */
function outcome(schema, typed) {
  const form = readForm(schema, typed);
  return form.errors().size > 0 ? Object.fromEntries(form.errors()) : form.root.json;
}

const ADDRESS = objectOf({ city: { type: "string" }, floor: { type: "integer", default: 0 } }, "city");
const PAYMENT = fromZod(
  z.discriminatedUnion("by", [
    z.object({ by: z.literal("card"), last: z.string().length(4) }),
    z.object({ by: z.literal("bank"), iban: z.string() }),
  ]),
);
const TREE = objectOf({ name: { type: "string" }, child: { $ref: "#" } }, "name");
const POSTAL = JSON.parse(`{ "properties": { "land": { "enum": ["UK", "US"] } },
  "if": { "properties": { "land": { "const": "US" } }, "required": ["land"] },
  "then": { "properties": { "zip": { "type": "string" } }, "required": ["zip"] } }`);

test.each([
  ["an untouched optional boolean", objectOf({ rush: { type: "boolean" } }), {}, "{}"],
  ["a boolean that was chosen", objectOf({ rush: { type: "boolean" } }), { "$/.rush": "false" }, '{"rush":false}'],
  ["an untouched required boolean", objectOf({ rush: { type: "boolean" } }, "rush"), {}, { "$/.rush": "Required." }],
  ["a nullable string", fromZod(z.object({ a: z.string().nullable(), b: z.string().nullish() })), {}, '{"a":null}'],
  ["a list of types", objectOf({ a: { type: ["number", "null"] } }, "a"), { "$/.a": "2" }, '{"a":2}'],
  ["a nullable object", fromZod(z.object({ a: z.object({ b: z.string() }).nullable() })), {}, '{"a":null}'],
  ["a union of literals", fromZod(z.union([z.literal("S"), z.literal(2)])), { $: "2" }, "2"],
  ["an untouched optional object", objectOf({ to: ADDRESS }), {}, "{}"],
  [
    "an optional object that was begun",
    objectOf({ to: ADDRESS }),
    { "$/.to/.floor": "2" },
    { "$/.to/.city": "Required." },
  ],
  ["a nested default", objectOf({ to: ADDRESS }), { "$/.to/.city": " Ayr\n" }, '{"to":{"city":" Ayr\\n","floor":0}}'],
  ["a large number", { type: "integer" }, { $: "1234567890123456789" }, "1234567890123456789"],
  ["a number as people type it", { type: "number" }, { $: " +.50 " }, "0.50"],
  ["zero", { type: "number" }, { $: "00" }, "0"],
  ["a decimal comma", { type: "number" }, { $: "1,5" }, { $: expect.stringMatching(/Must be a number/) }],
  ["a fraction", { type: "integer" }, { $: "1.5" }, { $: "Must be a whole number." }],
  ["a bound", fromZod(z.int().gt(0)), { $: "0" }, { $: "Must be more than 0." }],
  ["a format", fromZod(z.email()), { $: "ann" }, { $: "Must have the format email." }],
  [
    "an array after a removal",
    { items: { type: "number" } },
    { $: "a,c", "$/a": "1", "$/b": "2", "$/c": "3" },
    "[1,3]",
  ],
  ["an empty item", { items: { type: "string" }, minItems: 1 }, {}, { "$/0": "Required." }],
  ["too few items", { items: { type: "string" }, minItems: 1 }, { $: "" }, { $: "Must have at least 1 item." }],
  ["an array's default", { items: { type: "string" }, default: ["a", "b"] }, { $: "1" }, '["b"]'],
  ["a tuple", fromZod(z.tuple([z.string(), z.number()])), { "$/.0": "a", "$/.1": "1" }, '["a",1]'],
  [
    "a record",
    fromZod(z.record(z.string(), z.number())),
    { $: "a", "$/a=": "__proto__", "$/a": "1" },
    '{"__proto__":1}',
  ],
  ["a name twice", { type: "object" }, { $: "a,b", "$/a": "1", "$/b": "2" }, { $: 'Has the name "" twice.' }],
  ["a union's member", PAYMENT, { $: "1", "$/0/.last": "12", "$/1/.iban": "GB1" }, '{"by":"bank","iban":"GB1"}'],
  ["an error in a member", PAYMENT, { $: "0", "$/0/.last": "12" }, { "$/0/.last": "Must have at least 4 characters." }],
  ["a recursive schema", TREE, { "$/.name": "a" }, '{"name":"a"}'],
  [
    "allOf and $ref",
    { allOf: [{ $ref: "#/$defs/a" }, { required: ["floor"] }], $defs: { a: ADDRESS } },
    { "$/.city": "Ayr" },
    '{"city":"Ayr","floor":0}',
  ],
  ["a condition that holds", POSTAL, { "$/.land": '"US"' }, { "$/.zip": "Required." }],
  ["a condition that does not", POSTAL, { "$/.land": '"UK"', "$/.zip": "1" }, '{"land":"UK"}'],
  [
    "a rule of the whole",
    objectOf({ a: { type: "string", not: { const: "x" } } }),
    { "$/.a": "x" },
    { "$/.a": expect.stringMatching(/not/) },
  ],
  [
    "names with marks",
    objectOf({ "a/.b": { type: "number" }, a: objectOf({ b: { type: "number" } }) }),
    { "$/.a/.b": "1" },
    '{"a":{"b":1}}',
  ],
  [
    "text that is not JSON",
    objectOf({ any: {} }),
    { "$/.any": "{" },
    { "$/.any": expect.stringMatching(/Must be JSON/) },
  ],
  ["the whole as JSON", ADDRESS, { "as JSON": "on", whole: '{"city":""}' }, '{"city":""}'],
])("%s", (_, schema, typed, expected) => {
  expect(outcome(schema, typed)).toEqual(expected);
});

test.each([
  ["endless", { $ref: "#" }],
  ["malformed", { properties: { a: null }, required: 7 }],
  [
    "exponential",
    {
      $ref: "#/$defs/0",
      $defs: Object.fromEntries(
        Array.from({ length: 40 }, (_, at) => [at, { allOf: Array(2).fill({ $ref: `#/$defs/${at + 1}` }) }]),
      ),
    },
  ],
])("a schema that is %s can be answered as JSON", (_, schema) => {
  expect(readForm(schema, {})).toMatchObject({ hasFields: false, root: { kind: "json" } });
  expect([outcome(schema, {}), outcome(schema, { whole: "[1]" })]).toEqual([{ whole: "Required." }, "[1]"]);
});

test.each([
  [{ description: "Your name", minLength: 2 }, "Your name. Must have at least 2 characters."],
  [{ description: "Who are you?", minLength: 2 }, "Who are you? Must have at least 2 characters."],
  [{ description: "Your name" }, "Your name"],
  [{ description: "A street address", pattern: "\\S" }, "A street address. Must not be blank."],
])("the hint for %j reads as sentences", (schema, hint) => {
  expect(hintOf(readForm({ type: "string", ...schema }, {}).root)).toBe(hint);
});

test("a field shows its bounds, and an agent's refusal goes to the field that it names", () => {
  const { root } = readForm(fromZod(z.object({ n: z.int().min(1).max(9), rows: z.array(z.int()).min(1) })), {});
  expect(allFields(root).map(hintOf)).toEqual([
    "",
    "Must be at least 1 and at most 9.",
    "Must have at least 1 item.",
    "",
  ]);
  const text = "That answer does not fit: answer.n is not valid (odd; sorry); answer.rows[0] must be even.";
  expect(Object.fromEntries(refusalsIn([{ text }], root))).toEqual({
    "$/.n": "The agent says that it is not valid (odd; sorry).",
    "$/.rows/0": "The agent says that it must be even.",
  });
});
