/** What a caller has sent comes back as it was, and what the server hands out leads where it should. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { connected } from "../client/support/clients.ts";
import { operatorAt } from "../operator/support.ts";
import { userMessage } from "../support/rpc.ts";
import { spliced } from "./support/mutations.ts";
import { fuzz } from "./support/runs.ts";
import { CONFIG } from "./support/samples.ts";
import { serveTarget } from "./support/target.ts";
import { objectOf, oddJson, oddText } from "./support/values.ts";

const id = oddText.filter((text) => text.length > 0 && text.length <= 1024);
const metadata = objectOf(oddJson).filter((object) => Object.keys(object).length > 0);

/** As text, since matchers look past a key named `__proto__`. */
const sorted = (value) =>
  JSON.stringify(value, (_, node) =>
    node?.constructor === Array || typeof node !== "object" || node === null
      ? node
      : Object.fromEntries(Object.entries(node).sort(([a], [b]) => (a < b ? -1 : 1))),
  );
const isWellFormed = (value) => !/\\ud[89a-f]/.test(JSON.stringify(value));

test("a message sent on any binding is read the same on any other, and is found by its context", async () => {
  const target = await serveTarget();
  const dialects = [{ transport: "jsonrpc" }, { a2aVersion: "0.3" }, { transport: "rest" }, { transport: "grpc" }];
  const clients = await Promise.all(dialects.map((options) => connected(target.url, options)));
  const operator = operatorAt(target.consoleUrl);
  const part = fc.oneof(
    fc.record({ text: oddText, metadata }, { requiredKeys: ["text"] }),
    fc.record({ data: oddJson, metadata }, { requiredKeys: ["data"] }),
    fc.record({
      raw: fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes).toString("base64")),
      filename: id,
    }),
  );
  const message = fc.record({ messageId: id, contextId: id, parts: fc.array(part, { minLength: 1, maxLength: 3 }) });
  const dialect = fc.noBias(fc.nat(dialects.length - 1));
  await fuzz(fc.tuple(message, dialect, dialect), { runs: 25 }, async ([sent, from, to]) => {
    // Neither protobuf nor a URL can hold half of a surrogate pair.
    const [sender, reader] = [from, to].map((at) => clients[isWellFormed(sent) ? at : at % 2]);
    const { task } = await sender.sendMessage({ message: { role: "ROLE_USER", ...sent } });
    const { history, artifacts } = await reader.getTask({ id: task.id });
    const [{ messageId, contextId, parts }] = history;
    expect(sorted({ messageId, contextId, parts })).toBe(sorted(sent));
    expect(sorted(artifacts[0].parts)).toBe(sorted(sent.parts));
    const lister = reader === clients[1] ? clients[0] : reader;
    const { tasks } = await lister.listTasks({ contextId, pageSize: 1 });
    expect(tasks.map((found) => found.contextId)).toEqual([contextId]);
    await Promise.all(["", "/audit", "/content"].map((view) => operator.call(`tasks/${task.id}${view}`)));
    target.expectNoError();
  });
});

test("the pages of a task's push configs hold each once, whatever their ids", async () => {
  const { client, expectNoError } = await serveTarget();
  const ids = fc.uniqueArray(fc.noBias(id), { minLength: 2, maxLength: 5 });
  const examples = [
    ["é".repeat(1024), "ü"],
    ["\ud800", "\ue000"],
  ];
  await fuzz(ids, { runs: 8, examples }, async (given) => {
    const { id: taskId } = await client.send("ask");
    for (const id of given) await client.call("CreateTaskPushNotificationConfig", { ...CONFIG, taskId, id });
    const listed = [];
    let pageToken;
    do {
      const page = await client.call("ListTaskPushNotificationConfigs", { taskId, pageSize: 1, pageToken });
      listed.push(...page.configs.map(({ id }) => id));
      pageToken = page.nextPageToken;
    } while (pageToken && listed.length <= given.length);
    expect(listed).toEqual(given.toSorted());
    expectNoError();
  });
});

test("a cursor that has been tampered with gives a page, or is refused by name", async () => {
  const { client, consoleUrl, expectNoError } = await serveTarget();
  const operator = operatorAt(consoleUrl);
  for (let count = 0; count < 3; count++) await client.send("ask");
  const lists = {
    ListTasks: async (text) => {
      const pageToken = text && Buffer.from(text).toString("base64url");
      const { nextPageToken } = await client.call("ListTasks", { pageSize: 1, pageToken });
      return Buffer.from(nextPageToken, "base64url").toString();
    },
    ...Object.fromEntries(
      ["tasks", "inbox"].map((path) => [
        path,
        async (cursor) =>
          (await operator.call(`${path}?${new URLSearchParams({ limit: "1", ...(cursor && { cursor }) })}`)).cursor,
      ]),
    ),
  };
  const pieces = fc.oneof(
    fc.stringMatching(/^[0-9]{0,4}$/),
    oddText.map((text) => text.slice(0, 100)),
  );
  const tampered = async ([name, list]) => fc.tuple(fc.constant(name), spliced(fc.constant(await list()), pieces, 2));
  const cases = fc.oneof(...(await Promise.all(Object.entries(lists).map(tampered))));
  await fuzz(cases, { runs: 60, reaches: ["page", "refused"] }, async ([name, cursor]) => {
    const error = await lists[name](cursor).then(
      () => undefined,
      (thrown) => thrown,
    );
    expectNoError();
    if (error) expect(error.message).toMatch(/^Invalid parameters: (pageToken|cursor) must/);
    return error ? "refused" : "page";
  });
});

test("a Last-Event-ID resumes the stream at that event, or is refused by name", async () => {
  const target = await serveTarget();
  const client = await connected(target.url);
  const { task } = await client.sendMessage({ message: userMessage("Hello") });
  const eventsAfter = async (lastEventId) => {
    const ids = [];
    for await (const { eventId } of client.subscribeToTask({ id: task.id }, { lastEventId })) ids.push(eventId);
    return ids;
  };
  const all = await eventsAfter("1");
  const given = fc.oneof(
    fc.nat(9).map(String),
    fc.stringMatching(/^[-+.0-9ex,]{1,4}$/),
    fc.stringMatching(/^[0-9]{9,400}$/),
  );
  await fuzz(given, { runs: 60, reaches: ["resumed", "refused"] }, async (lastEventId) => {
    const isOurs = /^\d+$/.test(lastEventId) && Number(lastEventId) <= all.length;
    if (isOurs) expect(await eventsAfter(lastEventId)).toEqual(all.slice(Math.max(0, Number(lastEventId) - 1)));
    else await expect(eventsAfter(lastEventId)).rejects.toThrow(/^Invalid parameters: Last-Event-ID must/);
    target.expectNoError();
    return isOurs ? "resumed" : "refused";
  });
});
