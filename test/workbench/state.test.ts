import { describe, expect, test } from "vitest";
import { isCheap } from "../../ui/content/markdown-cost.ts";
import { readEnvironment } from "../../ui/state/environment-file.ts";
import { newDraft, newTab } from "../../ui/state/model.ts";
import { prepare } from "../../ui/state/prepare.ts";
import { leftOutOf, Scrubber } from "../../ui/state/secrets.ts";

const SECRET = "open-sesame-42";
const endpoint = "https://agent.example/rpc";

function saved(draft, variables = [], marks = {}) {
  const tab = newTab({ draft: newDraft({ endpoint, ...draft }), message: "" });
  const environment = { name: "A", variables };
  const scrubber = new Scrubber({ tabs: [tab], history: [], saved: [], environments: [environment] }, marks);
  return { tabs: [{ ...tab, draft: scrubber.draft(tab.draft) }], environments: [scrubber.environment(environment)] };
}

describe("what is saved", () => {
  const bearer = (token) => ({ auth: { kind: "bearer", token } });
  test.each([
    [bearer(SECRET)],
    [{ auth: { kind: "basic", user: "ann", password: SECRET } }],
    [{ auth: { kind: "apiKey", in: "query", name: "k", key: SECRET }, endpoint: `${endpoint}?k=${SECRET}` }],
    [{ auth: { kind: "oauth", clientSecret: SECRET } }],
    [{ headers: [{ name: " Authorization", value: `Token ${SECRET}`, on: false }] }],
    [{ endpoint: `https://ann:${SECRET}@agent.example`, cardUrl: `${endpoint}?api_key=${SECRET}` }],
    [{ body: `{ "token": "${SECRET}", "half` }],
    [{ body: `"${"x".repeat(2 ** 23)} ${SECRET}"`, ...bearer(SECRET) }],
    [{ body: `"${SECRET}"` }, [{ name: "word", value: SECRET, secret: true }]],
    [bearer("{{ word }}"), [{ name: "word", value: SECRET, secret: false }]],
  ])("holds no secret in case %#", (draft, variables = []) => {
    expect(JSON.stringify(saved(draft, variables)).includes("sesame")).toBe(false);
  });

  test("keeps variables and all else", () => {
    const headers = [{ name: "Authorization", value: "Bearer {{token}}", on: true }];
    const draft = newDraft({ endpoint: "{{base}}/rpc?pageToken=abcdefghi", headers, ...bearer("{{token}}") });
    expect(saved(draft).tabs[0].draft).toEqual(draft);
  });

  test.each([
    [{ body: '{"token":"ETH","max_tokens":"100000000","author":"Jane Austen","text":"a *** b"}' }],
    [{ body: '{"params":{"token":"USDC","secretary":"Miss Lemon","credentials":"PhD"}}' }],
    [{ endpoint: `${endpoint}?token=ETH&author=austen-1775` }],
    ...["Idempotency-Key", "X-Author", "X-Partition-Key", "X-Page-Token", "X-Tokenizer"].map((name) => [
      { headers: [{ name, value: "order-12345678", on: true }], body: '"order-12345678"' },
    ]),
    [{ headers: [{ name: "X-Token", value: "order-12345678", on: true, secret: false }], body: '"order-12345678"' }],
  ])("keeps what only sounds secret in case %#", (draft) => {
    expect(saved(draft).tabs[0].draft).toMatchObject(draft);
  });

  test.each([
    ['{"params":{"taskId":"t","url":"https://a.example","token":"abc"}}'],
    ['{"configuration":{"taskPushNotificationConfig":{"authentication":{"credentials":"abc"}}}}'],
    ['{"password":"abc","accessToken":"abc","api_key":"abc"}'],
  ])("holds no short credential in case %#", (body) => {
    expect(saved({ body }).tabs[0].draft.body).toBe(body.replaceAll("abc", "{{unsaved-secret}}"));
  });

  test("keeps the variables and the asterisks beside a secret", () => {
    const body = (key) => `"{{greeting}} *** ${key} ***"`;
    expect(saved({ body: body(`sk-${"a1".repeat(12)}`) }).tabs[0].draft.body).toBe(body("{{unsaved-secret}}"));
  });

  test("follows the user's marks, but never keeps a credential of the auth", () => {
    const body = `{"token":"0xA0b86991c6","note":"plain-words","also":"${SECRET}"}`;
    const leftOut = (marks) => leftOutOf(body, saved({ body, ...bearer(SECRET) }, [], marks).tabs[0].draft.body);
    expect(leftOut({})).toEqual(["0xA0b86991c6", SECRET]);
    expect(leftOut({ notSecret: ["0xA0b86991c6", SECRET], secret: ["plain-words"] })).toEqual(["plain-words", SECRET]);
  });

  test("is not sent with another secret in the place of one that was left out", () => {
    const [tab] = saved({ headers: [{ name: "X-Token", value: SECRET, on: true }] }).tabs;
    const { blockers } = prepare(tab, [{ name: "secret", value: "another", secret: true }]);
    expect(blockers).toEqual([expect.stringMatching(/Type it in again/)]);
  });
});

test("a variable stays within its string, and one with no value stops the send", () => {
  const draft = newDraft({ endpoint, binding: "GRPC", operation: "GetTask", body: '{ "id": "{{id}}" }' });
  const value = '", "tenant": "\\\n$&';
  expect(prepare({ draft }, [{ name: "id", value, secret: false }]).call.body).toEqual({ id: value });
  expect(prepare({ draft }, []).blockers).toEqual([expect.stringMatching(/variable id has no value/)]);
});

test.each(["größe", "gro\u0308ße", "名前", "my size", "$size"])("the variable %s is filled in", (name) => {
  const draft = newDraft({ endpoint, body: `"{{ ${name.normalize()} }} {{#each x}}"` });
  expect(prepare({ draft }, [{ name, value: "XL", secret: false }]).call.body).toBe("XL {{#each x}}");
});

test.each([
  ["localhost:9999", "http://localhost:9999"],
  [" 127.0.0.1:9999/rpc", "http://127.0.0.1:9999/rpc"],
  ["[::1]:9999", "http://[::1]:9999"],
  ["agent.example/rpc", "https://agent.example/rpc"],
  ["agent.example:8443", "https://agent.example:8443"],
  ["ftp://agent.example", "ftp://agent.example"],
  ["/rpc", "/rpc"],
])("the address %s means %s", (typed, meant) => {
  expect(prepare({ draft: newDraft({ endpoint: typed }) }, []).call.endpoint).toBe(meant);
});

describe("an environment's file", () => {
  const variables = [
    { name: "city", value: "Zürich" },
    { name: "token", value: "" },
  ];
  const json = JSON.stringify({ name: "Staging", variables }, undefined, 2);
  const read = (content) => readEnvironment(new File([content], "staging.json"));

  test.each([json, `\uFEFF${json.replaceAll("\n", "\r\n")}\r\n`])("is read in form %#", async (content) => {
    expect((await read(content)).variables).toEqual([
      { name: "city", value: "Zürich", secret: false },
      { name: "token", value: "", secret: true },
    ]);
  });

  test.each([
    [Buffer.from(json, "latin1"), /^staging.json is not in UTF-8/],
    [Buffer.from(`\uFEFF${json}`, "utf16le"), /^staging.json is not in UTF-8/],
    ["", /^staging.json is not JSON/],
    ['{ "name": "Staging", }', /^staging.json is not JSON at position 21.*trailing commas/],
    [json.replace('"Zürich"', "7"), /variables\[0\].value must be a string/],
    ['{ "name": "Staging", "values": [] }', /variables is required/],
    [" ".repeat(2 ** 20) + json, /over the limit of 1 MiB/],
  ])("is refused in form %#, with the cause", async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause);
  });
});

test("Markdown that would freeze the page is told from a long report", () => {
  const report =
    "## Part\n\nSome **words**, a [link](https://a.example).\n\n- one\n  - two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n";
  expect(isCheap([report.repeat(40)])).toBe(true);
  const costly = [
    [`${"- ".repeat(3000)}a`],
    [`${"1. ".repeat(2000)}a`],
    [`${"|a".repeat(500)}\n${"|-".repeat(500)}\n${"a\n".repeat(500)}`],
    ["a\r=\r".repeat(4000)],
    ["<!--".repeat(4000)],
    ["a~ ".repeat(6000)],
    Array(50).fill("*a ".repeat(1900)),
  ];
  expect(costly.map(isCheap)).not.toContain(true);
});
