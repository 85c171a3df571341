import { defineAgent } from "errand";
import { expect, test } from "vitest";

const base = { name: "Logistics", description: "Finds parcels", run() {} };

test.each([
  ["Travel Agent", "travel-agent"],
  ["TravelAgent", "travel-agent"],
  ["  Q&A bot (v2) ", "q-a-bot-v2"],
  ["Mare\u0301es", "marées"],
  ["物流", "物流"],
])("the id of %j is %j", (name, id) => {
  expect(defineAgent({ ...base, name }).id).toBe(id);
});

test.each([
  [{ name: undefined }, "name is required"],
  [{ description: " " }, "description must not be empty"],
  [{ run: undefined }, "needs a run or a reply function"],
  [{ run: undefined, reply() {}, standIn: true }, "needs a run that calls task.forward"],
  [{ standIn: true, resume: true }, "Leave resume out"],
  [{ turns: { play() {} } }, "has both turns and run"],
  [{ run: undefined, turns: { play() {} }, resume: true }, "has both turns and resume"],
  [{ run: undefined, turns: {} }, "turns.play is required"],
  [{ run: undefined, turns: { play() {}, inputTimeout: 0 } }, "turns.inputTimeout must be longer than 0"],
  [{ run: "go" }, "run must be a function"],
  [{ name: "🚚" }, "Give it an id"],
  [{ id: "a/b" }, "id must be letters"],
  [{ timeOut: "1h" }, 'has no option "timeOut"'],
  [{ timeout: "1 fortnight" }, "timeout must be milliseconds or text"],
  [{ inputModes: ["text"] }, "inputModes[0] must be a media type"],
  [{ extensions: [{ uri: "urn:a,b" }] }, "extensions[0].uri must be ASCII with no space or comma"],
  [{ skills: [{ id: "a" }] }, "skills[0].description is required"],
  [{ skills: Array(2).fill({ id: "a", description: "A" }) }, 'two skills with the id "a"'],
  [
    { skills: [{ id: "a", description: "A", schema: { type: "strng" } }] },
    'The skill "a" has a schema that is neither',
  ],
  [{ skills: [{ id: "a", description: "A", schema: { name: "string" } }] }, 'unknown keyword: "name"'],
])("a definition with %j is refused", (change, message) => {
  expect(() => defineAgent({ ...base, ...change })).toThrow(message);
});

test("a JSON Schema may carry formats and OpenAPI's notes, in either draft", () => {
  const schema = { type: "string", format: "postcode", example: "AB1", "x-widget": "text" };
  const drafts = ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"];
  const skills = drafts.map(($schema) => ({ id: $schema, description: "A", schema: { $schema, ...schema } }));
  expect(defineAgent({ ...base, skills }).skills).toHaveLength(2);
});
