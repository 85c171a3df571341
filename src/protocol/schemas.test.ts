/** Holds the request schemas against the official codecs, which are generated from a2a.proto. */
import * as official from "@a2a-js/sdk";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DEFAULT_LIMITS } from "./limits.ts";
import * as schemas from "./schemas.ts";
import { TASK_STATES } from "./states.ts";

const RUNS = { seed: 1, numRuns: 300 };

/** A message in any way that ProtoJSON allows: either name for each field, and optional ones absent or null. */
function message(required, optional = {}) {
  const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const entry = (name, value) => fc.tuple(fc.constantFrom(name, snake(name)), value);
  const entries = [
    ...Object.entries(required).map(([name, value]) => entry(name, value)),
    ...Object.entries(optional).map(([name, value]) => entry(name, fc.oneof(value, fc.constantFrom(null, undefined)))),
    entry("unknownField", fc.constantFrom(undefined, 1)),
  ];
  return fc.tuple(...entries).map((all) => JSON.parse(JSON.stringify(Object.fromEntries(all))));
}

const text = fc.string({ unit: "binary", maxLength: 6 });
const id = text.filter((value) => value !== "");
const texts = fc.array(text, { maxLength: 2 });
const url = fc.constantFrom("https://files.example/a?b=c", "s3://bucket/key", "data:,a");
const json = fc.jsonValue({ maxDepth: 2 });
const struct = fc.dictionary(text, json, { maxKeys: 2 });
const integer = (min) => fc.integer({ min }).chain((value) => fc.constantFrom(value, String(value)));
const raw = fc
  .tuple(fc.uint8Array({ maxLength: 8 }), fc.constantFrom("base64", "base64url"))
  .map(([bytes, alphabet]) => Buffer.from(bytes).toString(alphabet));
// The official codecs drop a part's `"data": null`.
const contents = [{ text }, { raw }, { url }, { data: json.filter((value) => value !== null) }];
const part = fc.oneof(...contents.map((one) => message(one, { filename: text, mediaType: text, metadata: struct })));
const tenant = text;
const historyLength = integer(0);

const REQUESTS = {
  SendMessageRequest: message(
    {
      message: message(
        { messageId: id, role: fc.constantFrom("ROLE_USER", 1), parts: fc.array(part, { minLength: 1, maxLength: 3 }) },
        { contextId: text, taskId: text, metadata: struct, extensions: texts, referenceTaskIds: texts },
      ),
    },
    {
      tenant,
      metadata: struct,
      configuration: message(
        {},
        {
          acceptedOutputModes: texts,
          historyLength,
          returnImmediately: fc.boolean(),
          taskPushNotificationConfig: message(
            { url },
            {
              tenant,
              id,
              taskId: id,
              token: fc.stringMatching(/^[!-~]*$/),
              authentication: message(
                { scheme: fc.stringMatching(/^[A-Za-z]+$/) },
                { credentials: fc.stringMatching(/^[!-~]*$/) },
              ),
            },
          ),
        },
      ),
    },
  ),
  GetTaskRequest: message({ id }, { tenant, historyLength }),
  ListTasksRequest: message(
    {},
    {
      tenant,
      contextId: text,
      status: fc.oneof(fc.constantFrom("TASK_STATE_UNSPECIFIED", ...TASK_STATES), fc.nat(8)),
      pageSize: integer(1),
      pageToken: text,
      historyLength,
      statusTimestampAfter: fc.constantFrom("2026-01-31T09:30:00Z", "2026-01-31T09:30:00.123456789-05:00"),
      includeArtifacts: fc.boolean(),
    },
  ),
  CancelTaskRequest: message({ id }, { tenant, metadata: struct }),
  SubscribeToTaskRequest: message({ id }, { tenant }),
  GetExtendedAgentCardRequest: message({}, { tenant }),
};

/** The official form leaves out these fields when they have their default value. Ours may keep them. */
function withoutDefaults(value) {
  const lists = ["extensions", "referenceTaskIds", "acceptedOutputModes"];
  const isDefault = (key, field) =>
    (lists.includes(key) && field.length === 0) || (key === "returnImmediately" && field === false);
  return JSON.parse(JSON.stringify(value, (key, field) => (isDefault(key, field) ? undefined : field)));
}

/** Each field and list item of a request, as its holder and its key. */
function placesIn(node) {
  if (typeof node !== "object" || node === null) return [];
  return Object.keys(node).flatMap((key) => [[node, key], ...placesIn(node[key])]);
}

describe.each([
  ["SendMessageRequest", schemas.sendMessageRequest, official.SendMessageRequest],
  ["GetTaskRequest", schemas.getTaskRequest, official.GetTaskRequest],
  ["ListTasksRequest", schemas.listTasksRequest, official.ListTasksRequest],
  ["CancelTaskRequest", schemas.cancelTaskRequest, official.CancelTaskRequest],
  ["SubscribeToTaskRequest", schemas.subscribeToTaskRequest, official.SubscribeToTaskRequest],
  ["GetExtendedAgentCardRequest", schemas.getExtendedAgentCardRequest, official.GetExtendedAgentCardRequest],
])("%s", (name, schema, codec) => {
  const ours = (request) => withoutDefaults(schemas.parseRequest(schema, request, DEFAULT_LIMITS));
  const theirs = (request) => withoutDefaults(codec.toJSON(codec.fromJSON(request)));

  test("a sound request is read as the official codec reads it, and so is what that codec writes", () => {
    const property = fc.property(REQUESTS[name], (request) => {
      expect(ours(request)).toEqual(theirs(request));
      expect(ours(theirs(request))).toEqual(ours(request));
    });
    fc.assert(property, RUNS);
  });

  test("with any value in any place, it is refused by name or read as that codec reads it", () => {
    const values = fc.constantFrom("", "x", "false", "1.5", 0, -1, 1.5, 99, true, false, [], [1], [null], {}, { a: 1 });
    const property = fc.property(REQUESTS[name], fc.nat(), values, (sound, at, value) => {
      const root = { request: structuredClone(sound) };
      const places = placesIn(root);
      const [holder, key] = places[at % places.length];
      holder[key] = value;
      let read;
      try {
        read = ours(root.request);
      } catch (error) {
        expect(error.code).toBe("INVALID_PARAMS");
        expect(error.violations[0].field).not.toBe("");
        return;
      }
      expect(read).toEqual(theirs(root.request));
    });
    fc.assert(property, RUNS);
  });
});

test.each(["A", "AA=", "AAA==", "A===", "====", "AA==AA==", "AA A", "AAAA\n", "é"])("%j is not base64", (value) => {
  expect(schemas.partSchema.safeParse({ raw: value }).error.issues).toMatchObject([{ path: ["raw"] }]);
});
