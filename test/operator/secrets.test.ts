import { expect, test } from "vitest";
import { maskedJson } from "../../src/engine/masked-json.ts";
import { decodeTyped, encodeTyped } from "../../src/engine/records/typed-value.ts";
import { secretMask } from "../../src/operator/case-secrets.ts";
import { agentOf, operated } from "./support.ts";

const LONG_KEY = `-----BEGIN PRIVATE KEY-----\n${`${"A".repeat(64)}\n`.repeat(45)}LEAKkey\n-----END PRIVATE KEY-----\n`;

/** All that the reading routes answer, but the messages as the caller has them. */
async function everything({ ids, call, request }) {
  const paths = ["tasks", "failures", "inbox", "audit"];
  for (const id of await ids()) {
    paths.push(...["", "/tree", "/audit", "/steps", "/hold", "/case"].map((path) => `tasks/${id}${path}`));
    for (const { ref } of (await call(`tasks/${id}`)).timeline)
      if (ref) paths.push(`tasks/${id}/value?${new URLSearchParams({ ref })}`);
  }
  return (await Promise.all(paths.map(async (path) => (await request(path)).text()))).join("\n");
}

test("no route shows a secret that is long, in a typed value, in a cookie, or in JSON inside an error", async () => {
  const server = await operated(
    agentOf("Desk", async (task) => {
      await task.step("read", () => ({
        private_key: LONG_KEY,
        access_token: `${"a1".repeat(1100)}LEAKtoken`,
        password: 'ab"LEAKquote',
        sent: { cookie: "sid=LEAKcookie; theme=dark" },
        got: { "set-cookie": ["a=LEAKfirst; Path=/", "b=LEAKsecond; Path=/"] },
        cookie: "SHOWNoatmeal",
      }));
      await task.memory.set("long", {
        note: "SHOWNnote",
        password: "LEAKmemory",
        at: new Date(),
        pad: "x".repeat(3000),
      });
      const body = '{"password":"LEAKfield"}';
      const refusal = Object.assign(new Error('SHOWNstep {"password":"LEAKstep"}'), { body });
      await task.step("call", () => Promise.reject(refusal)).catch(() => {});
      await task.step("go on", () => 1);
      throw new Error('SHOWNthrow {"password":"LEAKthrow"}');
    }),
  );
  const { id } = await server.ann.send([{ data: { user: "SHOWNuser", password: "LEAKinput", cookie: "a=LEAKsaved" } }]);
  await server.until((await server.call(`tasks/${id}/resume`, {})).task.id, "FAILED");
  const all = await everything(server);
  expect([...new Set(all.match(/LEAK[a-z]+/g))]).toEqual([]);
  for (const shown of ["oatmeal", "note", "step", "throw", "user"]) expect(all).toContain(`SHOWN${shown}`);
});

test("a password is masked whatever it looks like", async () => {
  const passwords = {
    spaced: { password: "LEAKspaced horse battery" },
    dollar: { password: "$LEAKdollar" },
    example: { dbPassword: "LEAKword-example" },
    dots: { client_secret: "LEAKdots...1" },
    link: { password: "https:LEAKlink" },
    phrase: { passphrase: "LEAKphrase" },
    number: { password: 424243424 },
    tiny: { passwd: "q~z" },
  };
  const server = await operated(
    agentOf("Desk", async (task) => {
      await task.step("log in", () => ({ ...passwords, user: "SHOWNuser" }), { input: passwords });
      await task.approve("again", `SHOWNquestion\n${JSON.stringify(passwords, null, 2)}`);
      throw new Error(`SHOWNthrow ${JSON.stringify(passwords)}`);
    }),
  );
  const { id } = await server.ann.send([{ data: passwords }]);
  const secrets = /LEAK[a-z]+|424243424|q~z/g;
  expect(JSON.stringify(await server.call("tasks")).match(secrets)).toBeNull();
  // Whoever answers must see the very words.
  expect((await server.call("inbox")).questions[0].parts[0].text).toContain("LEAKspaced");
  await server.ann.send("yes", { taskId: id });
  const all = await everything(server);
  expect([...new Set(all.match(secrets))]).toEqual([]);
  for (const shown of ["user", "question", "throw"]) expect(all).toContain(`SHOWN${shown}`);
});

test("no route gives away a parent's event URL that a child repeats, with which a reader could act", async () => {
  const server = await operated([
    agentOf("Desk", async (task) => {
      await task.delegate("order", "shop", await task.eventUrl("paid"));
    }),
    agentOf("Shop", async (task) => {
      const url = task.input.text;
      await task.step("post", () => Promise.reject(new Error(`No line to ${url}`))).catch(() => {});
      await task.approve("again", `Post to ${url} again?`);
      await task.ask("other", `Where else than ${url} ?`);
    }),
  ]);
  const ann = server.as("ann", "desk");
  await ann.send("yes", { taskId: (await ann.send("go")).id });
  const all = await everything(server);
  expect(all).toMatch(/No line to http/);
  expect(all.match(/.{60}erlk_/g)).toBeNull();
});

test("a case and a recording mask a field of a value that is stored with its types", () => {
  const stored = JSON.parse(
    encodeTyped({ id: undefined, args: { user: "ann", password: "hunter22", passwd: 4242, count: 4242 } }, 9).json,
  );
  expect(decodeTyped(secretMask({})({ stored }).stored)).toEqual({
    args: { user: "ann", password: "***", passwd: 0, count: 4242 },
  });
});

test("a case masks a password with a space wherever else it stands", () => {
  const given = { data: { password: "horse battery" }, text: "Logged in with horse battery" };
  expect(secretMask({})(given)).toEqual({ data: { password: "***" }, text: "Logged in with ***" });
});

test("a case keeps a masked number a number, so that a tool still takes it", () => {
  const given = { input: { secret: 42 }, json: '{"secret":42}' };
  expect(secretMask({})(given)).toEqual({ input: { secret: 0 }, json: '{"secret":0}' });
});

test.each(['ab"cdefgh', "ab\\", 'a\\"b', "a\nb"])("the password %j is masked whole in JSON inside JSON", (password) => {
  const masked = maskedJson(JSON.stringify({ body: JSON.stringify({ password, user: "ann" }) }), Infinity);
  expect(JSON.parse(JSON.parse(masked).body)).toEqual({ password: "***", user: "ann" });
});
