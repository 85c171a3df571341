/** One parent, and a child on each SDK, binding and version. */
import { describe, expect, test } from "vitest";
import { connected } from "../client/support/clients.ts";
import { clerk, newScript, PEERS } from "../client/support/script.ts";
import { textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf, dataOf, newStore, parentOf, resultText, serving, statusText } from "./support.ts";
import { childrenIn, pollChildren, settled } from "./wire.ts";

const withSignIn = (script, definition = {}) => {
  const { run } = clerk(script);
  const signIn = async (task) => (await task.requireAuth("key", "Sign in first")) && "Signed in";
  return clerk(script, { run: (task) => (task.input.text === "sign in" ? signIn(task) : run(task)), ...definition });
};
const errandWith = (definition) => (script) => serveForTest(withSignIn(script, definition));
const CHILDREN = [
  ...PEERS.map((peer) => (peer.official ? peer : { ...peer, serve: errandWith({}) })),
  { name: "Errand with no streams", official: false, options: {}, serve: errandWith({ streaming: false }) },
];

describe.each(CHILDREN)("a child on $name", ({ serve, options, official }) => {
  async function pair(parent = parentOf({ relay: true })) {
    const script = newScript();
    const { url } = await serve(script);
    const store = newStore();
    const server = await serving(parent, { store, registry: { child: { card: url, ...options } } });
    const direct = await connected(url, options);
    return {
      ...server,
      store,
      open: script.open,
      childOf: ({ taskId }) => direct.getTask({ id: taskId, historyLength: 100 }),
    };
  }

  test("gives its result, its reply or its failure, and has its question answered once", async () => {
    const { send, until, store, childOf } = await pair();
    const [echoed, replied, failed, rejected, asked] = await Promise.all(
      ["echo", "hello", "fail", "reject", "ask"].map((text) => send(text)),
    );
    expect([echoed, replied].map(resultText)).toEqual(["echo", "Hello to you"]);
    expect(dataOf(failed)).toMatchObject({ code: "CHILD_FAILED", message: "Clerk failed: Out of stock" });
    expect(dataOf(rejected)).toMatchObject({ code: "CHILD_REJECTED", state: "rejected" });
    expect([asked.status.state, statusText(asked)]).toEqual(["TASK_STATE_INPUT_REQUIRED", "Clerk asks:\nWhich depot?"]);

    const [row] = await childrenIn(store);
    await send("Leeds", { taskId: asked.id });
    expect(resultText(await until(asked.id, "COMPLETED"))).toBe("To Leeds");
    const { history = [] } = await childOf(row);
    expect(history.filter((message) => textOf(message) === "Leeds")).toHaveLength(1);
    expect(await childrenIn(store)).toEqual([]);
  });

  test("is relayed across a gap with no chunk twice, and its need for a credential goes up", async () => {
    const { start, send, until, store, open } = await pair();
    const [streaming, signing] = await Promise.all([start("stream"), send("sign in")]);
    expect([signing.status.state, statusText(signing)]).toEqual([
      "TASK_STATE_AUTH_REQUIRED",
      expect.stringContaining("Clerk asks:\nSign in first"),
    ]);
    await pollChildren(store, (children) =>
      children.map(({ seen, relayed }) => seen && relayed.artifacts.length).sort(),
    ).toEqual([0, 1]);
    open();
    if (!official) await fetch(signing.status.message.metadata.question.url, { method: "POST", body: "secret" });
    expect(resultText(await until(signing.id, "COMPLETED"))).toBe("Signed in");
    const { artifacts } = await until(streaming.id, "COMPLETED");
    expect(artifacts.map((artifact) => [artifact.name, textOf(artifact)])).toEqual([
      ["job/result", "Northwind"],
      ["result", "Northwind"],
    ]);
  });

  test("is canceled with its parent, at work or paused", async () => {
    const parent = agentOf("Parent", (task) =>
      Promise.all(["stream", "ask", "sign in"].map((text) => task.delegate(text, "child", text))),
    );
    const { start, cancel, store, childOf } = await pair(parent);
    const { id } = await start("go");
    await pollChildren(store, (children) =>
      children.map(({ taskId, questions }) => taskId && questions.length),
    ).toEqual([0, 1, 1]);
    await cancel(id);
    await settled(store);
    const children = await Promise.all((await childrenIn(store)).map(childOf));
    expect(children.map(({ status }) => status.state)).toEqual(Array(3).fill("TASK_STATE_CANCELED"));
  });
});
