import { expect, test } from "vitest";
import { statusText } from "../delegation/support.ts";
import { errand, listening, tempDir } from "../support/process.ts";
import { textOf, userMessage } from "../support/rpc.ts";
import { callerAt, OFFICIAL, tokenOf, withTokens, writeGateway } from "./support.ts";

test("killed in mid-task before both official SDKs, the command finishes each task and sends nothing twice", async () => {
  const upstreams = await Promise.all(OFFICIAL.map(({ start }) => start()));
  const cwd = tempDir();
  const agents = upstreams.flatMap(({ url }, index) => [
    [`open-${index}`, { url }],
    [`guarded-${index}`, { url, approval: { by: "managers" } }],
  ]);
  writeGateway(
    { agents: Object.fromEntries(agents), callers: withTokens({ ann: {}, max: { scopes: ["managers"] } }) },
    cwd,
  );
  const env = { ERRAND_ADMIN_TOKEN: tokenOf("admin") };
  const launch = () =>
    listening(
      errand(["gateway", "gateway.yaml", "--port", "0", "--grpc-port", "off", "--console-port", "0"], { cwd, env }),
    );

  const first = await launch();
  expect(first.output.stdout).toMatch(/ open-0 +http\S+\/agents\/open-0\n.*Registry +http\S+\/registry\n/s);
  const [hello, stream] = [userMessage("hello"), userMessage("stream")];
  const begin = async (_, index) => {
    const open = callerAt(first.url, `open-${index}`, "ann");
    const reply = await open.call("SendMessage", { message: hello });
    const [working, asking] = [await open.start("stream", stream), await open.send("ask")];
    await expect.poll(async () => (await open.get(working.id)).artifacts?.map(textOf)).toEqual(["North"]);
    const guarded = callerAt(first.url, `guarded-${index}`, "ann");
    return { reply, working, asking, approved: await guarded.send("approved"), refused: await guarded.send("refused") };
  };
  const scenes = await Promise.all(upstreams.map(begin));
  expect(await first.kill("SIGKILL")).toMatchObject({ signal: "SIGKILL" });
  for (const { open } of upstreams) open();

  const { url } = await launch();
  const finish = async ({ reply, working, asking, approved, refused }, index) => {
    const [open, max] = [callerAt(url, `open-${index}`, "ann"), callerAt(url, `guarded-${index}`, "max")];
    expect(await open.call("SendMessage", { message: hello })).toEqual(reply);
    expect(await open.send("stream", stream)).toMatchObject({
      id: working.id,
      artifacts: [{ parts: [{ text: "Northwind" }] }],
    });
    expect((await open.send("Hull", { taskId: asking.id })).artifacts.map(textOf)).toEqual(["To Hull"]);
    expect(statusText(await max.send("no", { taskId: refused.id }))).toBe("max did not approve the request.");
    expect((await max.send("yes", { taskId: approved.id })).artifacts.map(textOf)).toEqual(["approved"]);
    expect(upstreams[index].heard.map(({ text }) => text)).toEqual(["hello", "stream", "ask", "Hull", "approved"]);
  };
  await Promise.all(scenes.map(finish));
});

test("a mistake in the file stops the command, which names the line", async () => {
  const cwd = tempDir();
  writeGateway("agents:\n  logistics:\n    ulr: http://127.0.0.1:1\n", cwd);
  const { code, stderr } = await errand(["gateway", "gateway.yaml"], { cwd }).exited;
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/^error: gateway.yaml:3: agents.logistics has no option "ulr" \(there are: url, /),
  ]);
});
