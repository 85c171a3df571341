import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { errand, listening, tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { apiOf } from "./api.ts";

const PORTS = ["--port", "0", "--workbench-port", "0"];
const apiAt = async (started) => apiOf({ link: (await started.printed(/Open the workbench:\n\n {2}(\S+)\n/))[1] });

const agent = (greeting, more = "") => `
import { defineAgent } from "errand";
import { mark } from "./lib/mark.ts";
process.send?.("ready");
const agent = defineAgent({
  name: "Greeter",
  description: "Greets",
  reply({ text }) {
    if (text === "pid") return String(process.pid);
    if (text === "exit") process.exit(0);
    if (text === "spin") for (console.log("Spinning"); ; );
    return text === "hi" ? "${greeting}" + mark : undefined;
  },
  run: async (task) => "${greeting}, " + (await task.ask("name", "Who?")).text + mark,
});
export default [agent, ${more}];`;

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function develop(source = agent("Hello")) {
  const cwd = tempDir();
  /** As many editors do it. */
  const save = (name, text) => {
    writeFileSync(join(cwd, "new.tmp"), text);
    renameSync(join(cwd, "new.tmp"), join(cwd, name));
  };
  mkdirSync(join(cwd, "lib"));
  save("lib/mark.ts", 'export const mark: string = "!";');
  save("agent.ts", source);
  return { save, started: errand(["dev", "agent.ts", ...PORTS], { cwd }) };
}

describe("errand dev", { timeout: 120_000 }, () => {
  const patiently = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });
  const sayer = (url) => async (text) => {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
    return textOf((await rpc(url).call("SendMessage", { message })).message);
  };

  test("reloads on save, keeps tasks, outlives a broken save, and ends with its child", async () => {
    const { save, started } = develop();
    const { url } = await listening(started);
    const { json } = await apiAt(started);
    const served = async () => (await json("updates")).served;
    const say = sayer(url);
    const { id: taskId } = await rpc(url).send("greet me");
    expect((await served()).agents).toEqual([{ name: "Greeter", description: "Greets", url: `${url}/agents/greeter` }]);

    save("agent.ts", agent("Welcome"));
    await patiently(served).toMatchObject({ starts: 2 });
    expect(textOf((await rpc(url).send("Ann", { taskId })).artifacts[0])).toBe("Welcome, Ann!");

    save("lib/mark.ts", "export const mark = ;");
    await patiently(served).toMatchObject({ problem: expect.stringContaining("mark.ts") });
    expect(await say("hi")).toBe("Welcome!");
    save("lib/mark.ts", 'export const mark = "?";');
    await patiently(served).toMatchObject({ starts: 3 });
    expect((await served()).problem).toBeUndefined();
    expect(await say("hi")).toBe("Welcome?");

    save("agent.ts", agent("Twice", "agent"));
    await patiently(served).toMatchObject({ problem: expect.stringMatching(/greeter/i) });
    const child = Number(await say("pid"));
    expect((await started.kill("SIGTERM")).code).toBe(0);
    expect(isAlive(child)).toBe(false);
  });

  test("waits for a first save that loads, tells of an exit, and leaves no stuck child after a SIGKILL", async () => {
    const { save, started } = develop("export default {");
    const { json } = await apiAt(started);
    const served = async () => (await json("updates")).served;
    expect((await served()).problem).toMatch(/^Cannot load agent.ts/);

    save("agent.ts", agent("Hello"));
    const say = sayer((await listening(started)).url);
    await say("exit").catch(() => {});
    await patiently(served).toMatchObject({ problem: "The server ended with code 0." });

    save("agent.ts", agent("Again"));
    await patiently(served).toMatchObject({ starts: 2 });
    const child = Number(await say("pid"));
    let hasEnded = false;
    onTestFinished(() => void (hasEnded || process.kill(child, "SIGKILL")));
    say("spin").catch(() => {});
    await started.printed(/Spinning/);
    // The child shares the supervisor's output, which closes only when both have ended.
    expect((await started.kill("SIGKILL")).signal).toBe("SIGKILL");
    hasEnded = true;
  });
});

test("errand workbench prints a link that works", async () => {
  const { origin, json } = await apiAt(errand(["workbench", "--port", "0"], { cwd: tempDir() }));
  expect(await (await fetch(origin)).text()).toContain("<title>Errand workbench</title>");
  expect(await json("updates")).toEqual({ notifications: [] });
});

test("errand demo prints a link from which its agents can be called", async () => {
  const { json, send } = await apiAt(errand(["demo", ...PORTS], { cwd: tempDir() }));
  const [{ url }] = (await json("updates")).served.agents;
  const caller = { auth: { kind: "served" } };
  const { value } = await send({ endpoint: `${url}/rpc` }, "SendMessage", { seed: { text: "[12,30]" }, caller });
  expect(value.message.parts[0].text).toBe("Sum: 42");
});
