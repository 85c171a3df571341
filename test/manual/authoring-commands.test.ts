/** The guides' commands, in a shell. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { project } from "../eval/project.ts";
import { modelServer } from "../support/models.ts";
import { serveProcess } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { secretOf } from "../trust/support.ts";
import { example, read } from "./examples.ts";
import { agentFrom } from "./load-example.ts";
import { terminal, withErrand } from "./terminal.ts";

const at = (url, commands) => commands.replaceAll(/localhost:\d+/g, url.replace("http://", ""));

test("errand replay finds a task that new code would hold, and two versions finish it", async (context) => {
  const old = read("examples/refunds.ts");
  const changed = old.replace('"price"', '"quote"').replace("async run", 'version: "2.0.0", async run');
  const { dir } = project({ "refunds-v1.ts": old, "refunds-v2.ts": changed.replace("Refund $", "Pay $") });
  const first = await serveProcess("refunds-v1.ts", dir);
  const { id } = await rpc(first.url).send("Broken vase");
  const shell = terminal(context, dir, withErrand());
  const replay = example("docs/guides/deploy-new-code.md", "errand replay").trim();
  expect(await shell.run(`${replay} || echo "status $?"`)).toMatch(new RegExp(`${id}.*status 1`, "s"));
  await first.kill();

  shell.type(example("docs/guides/deploy-new-code.md", "errand serve"));
  const client = rpc(`http://${await shell.address()}`);
  expect(textOf((await client.send("yes", { taskId: id })).artifacts[0])).toBe("Paid 11 euros");
  expect(textOf((await client.send("A cup")).status.message)).toBe("Pay 5 euros?");
}, 120_000);

test("a file is sent by the command, or uploaded by curl, and comes back packed", async (context) => {
  const token = secretOf("files");
  const packer = await agentFrom(example("docs/guides/work-with-files.md", "createGzip"));
  const { url } = await serveForTest(packer, { tokens: { files: token } });
  const { dir } = project({ "survey.csv": "a,b\n1,2\n" });
  const shell = terminal(context, dir, { ...withErrand(), A2A_TOKEN: token, ERRAND_AUTH: `Bearer ${token}` });
  await shell.run(at(url, example("docs/guides/work-with-files.md", "errand send")));
  expect(`${gunzipSync(readFileSync(join(dir, "results/packed.gz")))}`).toBe("a,b\n1,2\n");

  await shell.run(`${at(url, example("docs/guides/work-with-files.md", "curl")).trim()} > part.json`);
  const part = JSON.parse(readFileSync(join(dir, "part.json"), "utf8"));
  const { artifacts } = await rpc(url, { authorization: `Bearer ${token}` }).send(part);
  expect(`${gunzipSync(await (await fetch(artifacts[0].parts[0].url)).arrayBuffer())}`).toBe("a,b\n1,2\n");
});

test("the moved executor is served, and asks its question", async (context) => {
  const { dir } = project({
    "after.ts": example("docs/guides/move-an-sdk-executor.md", "fromExecutor"),
    "shipping.ts": read("examples/executor/shipping.ts"),
  });
  const shell = terminal(context, dir, withErrand());
  await shell.run(`${example("docs/guides/move-an-sdk-executor.md", "errand serve").trim()} &`);
  const send = at(await shell.address(), example("docs/guides/move-an-sdk-executor.md", "errand send"));
  expect(await shell.run(send)).toMatch(/Where to\?.*--task-id/s);
});

test("cases are recorded with a judge, and replayed with no key", async (context) => {
  const provider = await modelServer(({ said, results }) => {
    if (said.join().includes('Is "It apologizes"')) return { text: ["Yes"] };
    return results.length > 0 ? { text: ["Sorry. Refunded."] } : { calls: [["refund", { amount: 12 }]] };
  });
  const cases = example("docs/guides/test-an-agent.md", "cases:");
  const { dir, read: inProject } = project({
    "agent.ts": `const pay = () => "Paid";\n${example("docs/guides/use-a-model.md", "idempotencyKeyOf")}`,
    "judge.ts": example("docs/guides/test-an-agent.md", "EvalCheck"),
    "cases.yaml": `${cases}      ${example("docs/guides/test-an-agent.md", "checks:")}`,
  });
  await terminal(context, dir, { ...withErrand(), ...provider.env }).run(
    example("docs/guides/test-an-agent.md", "--record"),
  );
  expect([provider.requests.length, inProject("cases.baseline.json")]).toEqual([
    3,
    expect.stringContaining("Refunds after"),
  ]);

  const keyless = terminal(context, dir, { ...withErrand(), OPENAI_BASE_URL: provider.settings.baseURL });
  await keyless.run(example("docs/guides/test-an-agent.md", "--replay"));
  expect([provider.requests.length, inProject("junit.xml")]).toEqual([3, expect.stringContaining('failures="0"')]);
}, 120_000);

test("a task becomes a case", async (context) => {
  const adminToken = secretOf("admin");
  const { dir, read: inProject } = project({ "agent.ts": read("examples/refunds.ts") });
  const agent = await agentFrom(inProject("agent.ts"));
  const { url, consoleUrl } = await serveForTest(agent, { consolePort: 0, adminToken });
  const { id } = await rpc(url).send("Broken vase");
  await rpc(url).send("yes", { taskId: id });
  const shell = terminal(context, dir, { ...withErrand(), ERRAND_ADMIN_TOKEN: adminToken, ID: id });
  expect(await shell.run(at(consoleUrl, example("docs/guides/test-an-agent.md", "incident.yaml")))).toContain("passed");
  expect(inProject("incident.yaml")).toContain("send: Broken vase");
});

test("the reference's expectations all hold for a chain that meets them", async () => {
  const expectations = example("docs/reference/evals.md", "notContains").replaceAll(/^(?=.)/gm, "    ");
  const { run } = project({
    "cases.yaml":
      `agent: chain.ts\ncases:\n  - name: All\n    send: Hello\n    script: [answer: Rome, answer: "yes"]\n${expectations}`
        // A busy machine must not fail it.
        .replace(/(maxTime: \d+)s/, "$1m"),
    "chain.ts": `export default [
      { name: "Support", description: "Refunds", async run(task) {
        const { text: city } = await task.delegate("trace", "logistics", "Trace");
        await task.approve("refund", "Refund 11 euros?");
        await task.step("pay", () => task.cost({ amount: 0.01, currency: "USD", tokens: 100 }));
        await task.artifact("summary", ["Paid 11 euros as a refund", { data: { city, euros: 11 } }]);
        await task.artifact("receipt", "For PKG-1042");
      } },
      { name: "Logistics", description: "Traces", async run(task) {
        await task.step("look up", () => {});
        return (await task.ask("city", "Which city?")).text;
      } },
    ];`,
  });
  expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("passed") });
});
