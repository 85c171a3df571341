import { describe, expect, test } from "vitest";
import { DEMO_AGENTS, DEMO_TOKEN } from "../../src/demo/agents.ts";
import { errand, listening, start, tempDir } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";
import { collect, rpc, textOf, userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { run, shell, suggestion } from "./calling/command.ts";

const OWN_TOKEN = "own-secret".padEnd(32, "x");
const demo = (args, env) => errand(["demo", "--port", "0", "--workbench-port", "0", ...args], { cwd: tempDir(), env });

describe("errand demo", () => {
  test.for([
    ["its own token", {}],
    ["A2A_TOKEN", { A2A_TOKEN: OWN_TOKEN }],
  ])("prints curl lines that work with %s", async ([, env], context) => {
    const present = hasProgram("curl") && hasProgram("sh");
    requires(context, { name: "curl", present, install: "apt-get install curl", platforms: ["linux", "darwin"] });
    const server = await listening(demo([], env));
    const [, ...lines] = await server.printed(/(curl .*)\n[\s\S]*(curl .*)\n/);
    const curl = async (line) => (await start("sh", ["-c", line], { env: { ...env, no_proxy: "*" } }).exited).stdout;

    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(JSON.parse(await curl(lines[0])).message.parts).toEqual([{ text: "Sum: 42" }, { data: { total: 42 } }]);
    expect(await curl(lines[1])).toMatch(/artifactUpdate[\s\S]*TASK_STATE_INPUT_REQUIRED/);
    expect(server.output.stdout + server.output.stderr).not.toContain(OWN_TOKEN);
    const { status } = await rpc(server.url, { authorization: `Bearer ${DEMO_TOKEN}` }).post("ListTasks", {});
    expect(status).toBe(env.A2A_TOKEN ? 401 : 200);
  });

  test.for(["start", "test"])("prints a line for Research that works under npm %s", async (script, context) => {
    const server = await listening(demo([], { npm_lifecycle_event: script }));
    const [, line] = await server.printed(/ {2}(.* send .*)\n/);
    expect(line).toMatch(script === "start" ? /^node / : /^errand /);
    const { code, stdout } = await shell(context, line);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^- The ferry is cancelled.*\nReviewed: /s)]);
  });

  test("prints a chat with Support that ends in a booking", async (context) => {
    const server = await listening(demo([], { npm_lifecycle_event: "" }));
    const [, line, request] = await server.printed(/ {2}(errand chat .*)\n {2}> (.*)\n/);
    expect(await shell(context, line, { input: `${request}\nyes\nyes\n` })).toEqual({
      code: 0,
      stdout: expect.stringMatching(/^Logistics asks:.*pick-up.*Shall I book.*Your reference is BK-\w{8}\.\n$/s),
      stderr: "Cost: 14.5 EUR\n",
    });
  });

  test("goes on with Support's chain after a kill at the child's question", async (context) => {
    const cwd = tempDir();
    const env = { ERRAND_AUTH: `Bearer ${DEMO_TOKEN}` };
    const boot = () => listening(errand(["demo", "--port", "0", "--workbench-port", "0"], { cwd }));
    const before = await boot();
    const asked = await run(["send", `${before.url}/agents/support`, "I need it tomorrow"], { env });
    await before.kill();

    const { url } = await boot();
    const yes = ({ stderr }) =>
      shell(context, suggestion(stderr).replace(before.url, url).replace("your answer", "yes"), { env });
    const { stdout } = await yes(await yes(asked));
    expect(stdout.match(/is 2 days late|is booked for express/g)).toEqual(["is 2 days late", "is booked for express"]);
  });

  // The store cannot be opened, so even a demo that let these through would end before it bound a port.
  test.each([
    [["--host", "0.0.0.0"], {}],
    [[], { HOST: "::", A2A_TOKEN: DEMO_TOKEN }],
    [["--public-url", "https://agents.example"], {}],
    [["--grpc-public-url", "agents.example:443"], {}],
  ])("refuses its public token with %j %j", async (args, env) => {
    const { code, stderr } = await demo([...args, "--store", "none://"], env).exited;
    expect([code, stderr]).toEqual([2, expect.stringMatching(/token is public.*Set A2A_TOKEN/)]);
  });
});

describe("the calculator", () => {
  const send = async (part) =>
    rpc((await serveForTest(DEMO_AGENTS)).url).call("SendMessage", { message: userMessage(part) });

  test.each(["[12,30]", " [12, 30]\r\n", { data: [12, 30] }])("adds %j in a direct message", async (part) => {
    expect((await send(part)).message.parts).toEqual([{ text: "Sum: 42" }, { data: { total: 42 } }]);
  });

  test.each(["twelve", '[12,"30"]', "[1e308,1e308]", { data: { a: 1 } }])("rejects %j", async (part) => {
    expect((await send(part)).task.status.state).toBe("TASK_STATE_REJECTED");
  });
});

describe("the logistics agent", () => {
  const logistics = async () => rpc(`${(await serveForTest(DEMO_AGENTS)).url}/agents/logistics`);

  test("streams its findings, has the address confirmed, and delivers the alternatives", async () => {
    const client = await logistics();
    const events = await collect(client.stream("Where is PKG-1042?"));
    expect(events.filter(({ artifactUpdate }) => artifactUpdate).length).toBeGreaterThan(5);
    expect(textOf(events.at(-1).statusUpdate.status.message)).toContain("12 Harbour Road");

    const { status, artifacts } = await client.send("Yes", { taskId: events[0].task.id });
    expect(status.state).toBe("TASK_STATE_COMPLETED");
    expect(textOf(artifacts[0])).toMatch(/^PKG-1042 .* is 2 days late/);
    expect(artifacts[1].parts[0].data).toMatchObject({ parcel: "PKG-1042", alternatives: { length: 3 } });
  });

  test("takes another address after a no", async () => {
    const client = await logistics();
    const { id: taskId } = await client.send({ data: { parcel: "pkg-3310" } });
    await client.send("no", { taskId });
    const { artifacts } = await client.send("7 Quay Street", { taskId });
    expect(artifacts[1].parts[0].data).toMatchObject({ parcel: "PKG-3310", address: "7 Quay Street" });
  });

  test("rejects a parcel that it does not know, and names those it does", async () => {
    const { status } = await (await logistics()).send("PKG-9");
    expect([status.state, textOf(status.message)]).toEqual(["TASK_STATE_REJECTED", expect.stringMatching("PKG-1042")]);
  });
});
