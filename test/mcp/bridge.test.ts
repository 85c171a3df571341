import { Ajv2020 } from "ajv/dist/2020.js";
import { Failed } from "errand";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { nameTools } from "../../src/integrations/mcp/bridge/names.ts";
import { gate } from "../support/server.ts";
import { GO, HOSTS, hostOf, OLD, textOf } from "./hosts.ts";

/** Its task works until `open` is called. */
function slow() {
  const { open, opened } = gate();
  const ids = [];
  const run = async (task) => {
    ids.push(task.id);
    await task.progress("Counting");
    await task.artifact("first", "One");
    await task.step("wait", () => opened);
    return "Two";
  };
  return { run, open, ids };
}

describe.each(HOSTS)("a host of %s", (kind) => {
  test("hears of progress", async () => {
    const { run, open } = slow();
    const { call } = await hostOf(run, { kind });
    const heard = [];
    const result = call("desk", GO, { onprogress: (progress) => heard.push(progress) });
    await expect.poll(() => heard.map(({ message }) => message)).toContain("delivering first");
    open();
    expect((await result).structuredContent.text).toBe("One\nTwo");
    expect(heard.map(({ message }) => message)).toContain("working: Counting");
    expect(heard.map(({ progress }) => progress)).toEqual(heard.map((_, index) => index + 1));
  });

  test("cancels the task by cancelling the call", async () => {
    const { run, ids } = slow();
    const { call, stateOf } = await hostOf(run, { kind });
    const stop = new AbortController();
    const result = call("desk", GO, { signal: stop.signal });
    await expect.poll(() => ids).toHaveLength(1);
    stop.abort();
    await expect(result).rejects.toThrow(/abort/);
    await expect.poll(() => stateOf(ids[0])).toBe("TASK_STATE_CANCELED");
  });
});

test("a cancel before the task exists, or while its form is open, still cancels it", async () => {
  const [routing, routed] = [gate(), gate()];
  const route = () => {
    routing.open();
    return routed.opened;
  };
  const host = await hostOf(
    { route, run: (task) => task.ask("q", "Well?") },
    { kind: OLD, person: () => gate().opened },
  );
  const states = async () => (await host.client.listTasks()).tasks.map(({ status }) => status.state);
  const cancelAt = async (moment) => {
    const stop = new AbortController();
    const result = host.call("desk", GO, { signal: stop.signal });
    await moment();
    stop.abort();
    await expect(result).rejects.toThrow(/abort/);
  };
  await cancelAt(() => routing.opened);
  routed.open();
  await expect.poll(states).toEqual(["TASK_STATE_CANCELED"]);
  await cancelAt(() => expect.poll(() => host.asked).toHaveLength(1));
  await expect.poll(states).toEqual(["TASK_STATE_CANCELED", "TASK_STATE_CANCELED"]);
});

test("a host that goes away, or stops a check, cancels nothing", async () => {
  const { run, ids } = slow();
  const { call, mcp, notes, stateOf } = await hostOf(run);
  const result = call("desk", GO);
  await expect.poll(() => ids).toHaveLength(1);
  const stop = new AbortController();
  const check = call("check_task", { taskId: ids[0] }, { signal: stop.signal, onprogress: () => stop.abort() });
  await expect(check).rejects.toThrow(/abort/);
  await Promise.all([mcp.close(), expect(result).rejects.toThrow(/closed/)]);
  await expect.poll(() => notes).toEqual([`The task ${ids[0]} goes on.`, `The task ${ids[0]} goes on.`]);
  expect(await stateOf(ids[0])).toBe("TASK_STATE_WORKING");
});

test("work that outlasts the wait returns its id, for check_task and cancel_task", async () => {
  const { run, open } = slow();
  const { call } = await hostOf(run, { wait: 0 });
  const [first, second] = [await call("desk", GO), await call("desk", GO)];
  const { taskId } = first.structuredContent;
  expect(textOf(first)).toContain(`Call check_task with {"taskId":"${taskId}"}`);

  const canceled = await call("cancel_task", { taskId: second.structuredContent.taskId, reason: "Not needed" });
  expect([canceled.isError, textOf(canceled)]).toEqual([false, expect.stringMatching(/was canceled: .*Not needed/)]);
  open();
  await expect.poll(async () => (await call("check_task", { taskId })).structuredContent.text).toBe("One\nTwo");
  expect((await call("cancel_task", { taskId })).isError).toBe(true);
  expect(textOf(await call("check_task", { taskId: "nothing" }))).toMatch(/not found|no task/i);
});

test("the shortest wait does not lose an answer", async () => {
  const { call } = await hostOf(async (task) => (await task.ask("q", "Well?")).text, { wait: 0 });
  const { taskId } = (await call("desk", GO)).structuredContent;
  const check = async () => (await call("check_task", { taskId })).structuredContent;
  await expect.poll(check).toMatchObject({ state: "input-required" });
  await call("answer_task", { taskId, message: "Fine" });
  await expect.poll(check).toMatchObject({ text: "Fine" });
});

test("an agent that is down is an error that keeps the task's id", async () => {
  const { call, server } = await hostOf(() => "Done");
  const { taskId } = (await call("desk", GO)).structuredContent;
  await server.close();
  const result = await call("check_task", { taskId });
  expect([result.isError, textOf(result)]).toEqual([
    true,
    expect.stringContaining(`check_task with the taskId "${taskId}"`),
  ]);
});

describe("a result", () => {
  const PARTS = [
    "Two ",
    "chunks",
    { data: [1, 2] },
    { raw: "-_8", mediaType: "image/png" },
    { raw: "AQID", mediaType: "audio/wav" },
    { raw: "YSxi", mediaType: "text/csv; charset=utf-8", filename: "a b.csv" },
    { raw: "AQID", mediaType: "application/pdf" },
    { url: "https://example.com/a.zip", filename: "a.zip" },
  ];

  test.each(HOSTS)("carries text, data and files to a host of %s", async (kind) => {
    const { content, structuredContent } = await (await hostOf(() => PARTS, { kind })).call("desk", GO);
    expect(content).toEqual([
      { type: "text", text: "Two chunks" },
      { type: "text", text: "[1,2]" },
      { type: "image", data: "+/8=", mimeType: "image/png" },
      { type: "audio", data: "AQID", mimeType: "audio/wav" },
      { type: "resource", resource: { uri: expect.stringMatching(/a%20b.csv$/), mimeType: "text/csv", text: "a,b" } },
      { type: "resource", resource: { uri: expect.any(String), mimeType: "application/pdf", blob: "AQID" } },
      { type: "resource_link", uri: "https://example.com/a.zip", name: "a.zip" },
      { type: "text", text: structuredContent.summary },
    ]);
    expect(structuredContent).toMatchObject({ state: "completed", text: "Two chunks", data: [1, 2] });
  });

  test("has only the kinds of content that the host's revision knows", async () => {
    const { call } = await hostOf(() => PARTS, { kind: "legacy", supportedProtocolVersions: ["2024-11-05"] });
    const { content } = await call("desk", GO);
    expect(new Set(content.map(({ type }) => type))).toEqual(new Set(["text", "image", "resource"]));
    expect(content).toContainEqual({ type: "text", text: "a.zip: https://example.com/a.zip" });
  });

  test("leaves out a part that is too large for a host, and says where it is", async () => {
    const { call } = await hostOf(() => [{ raw: Buffer.alloc(3.1 * 2 ** 20).toString("base64") }, "The rest"]);
    expect(textOf(await call("desk", GO))).toMatch(/^The rest\n.*One part was left out.*errand task get/s);
  });

  test("cuts a status message or a question that is too long for a host", async () => {
    const long = "x".repeat(200_000);
    const { call } = await hostOf((task) =>
      task.input.text === "ask" ? task.ask("q", long) : Promise.reject(new Failed(long)),
    );
    for (const message of ["ask", "fail"]) {
      const result = await call("desk", { message });
      expect(JSON.stringify(result).length).toBeLessThan(long.length);
      expect(textOf(result)).toContain("x… (cut short)");
    }
  });

  test("of a failed task is an error, with the reason and what was delivered", async () => {
    const { call } = await hostOf(async (task) => {
      await task.artifact("half", "Half");
      throw new Failed("Out of stock");
    });
    const result = await call("desk", GO);
    expect([result.isError, textOf(result)]).toEqual([true, expect.stringMatching(/^Half\n.* failed: Out of stock$/)]);
  });
});

describe("the tools", () => {
  const tree = z.object({
    size: z.number(),
    get children() {
      return z.array(tree).optional();
    },
  });
  const skills = [
    { id: "find parcel", name: "Find", description: "Finds", examples: ["Where is it?"], inputModes: ["text/plain"] },
    { id: "check_task", description: "Weighs", schema: tree },
    { id: "constructor", description: "Builds" },
  ];
  const reply = ({ message }, { skill, contextId }) => ({ data: { skill, contextId, parts: message.parts } });

  test("are the skills, with what each accepts", async () => {
    const { tools } = await (await hostOf({ skills, reply })).mcp.listTools();
    const [find, weigh] = tools;
    const names = [
      "find_parcel",
      expect.stringMatching(/^check_task_\w{8}$/),
      expect.stringMatching(/^constructor_\w{8}$/),
      "check_task",
      "answer_task",
      "cancel_task",
    ];
    expect(tools.map(({ name }) => name)).toEqual(names);
    expect(find).toMatchObject({ title: "Find", description: expect.stringMatching(/^Finds.*Where is it\?/s) });
    expect(Object.keys(find.inputSchema.properties)).toEqual(["message", "contextId"]);
    const fits = new Ajv2020({ validateFormats: false }).compile(weigh.inputSchema);
    const given = [{ size: 1, children: [{ size: 2 }] }, { size: 1, children: [{ size: "2" }] }, undefined];
    expect(given.map((data) => fits({ data }))).toEqual([true, false, false]);
  });

  test("send their skill, context and parts, and refuse what is miswritten", async () => {
    const { call, mcp } = await hostOf({ skills, reply });
    const { name } = (await mcp.listTools()).tools[1];
    const files = [{ base64: "AQID", filename: "a.bin" }, { url: "https://example.com/b" }];
    const { structuredContent } = await call(name, { ...GO, data: { size: 1 }, files, contextId: "talk" });
    expect(structuredContent).toMatchObject({ state: "replied", contextId: "talk" });
    expect(structuredContent.data).toEqual({
      skill: "check_task",
      contextId: "talk",
      parts: [{ text: "Go" }, { data: { size: 1 } }, { raw: "AQID", filename: "a.bin" }, files[1]],
    });
    for (const [args, problem] of [
      [{}, "nothing to send"],
      [{ mesage: "Go" }, "mesage"],
      [{ files: [{ filename: "a" }] }, "either url or base64"],
      [{ files: [{ base64: "plain words" }] }, "not base64"],
      [{ data: { size: "big" } }, "size"],
    ]) {
      const result = await call(name, args);
      expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining(problem)]);
    }
  });

  test("have valid names that never collide, whatever the order of the skills", () => {
    const alike = fc.constantFrom(
      "a b",
      "a_b",
      "a.b",
      "á b",
      "answer_task",
      "翻译",
      "",
      "7",
      "x".repeat(70),
      "x".repeat(71),
    );
    fc.assert(
      fc.property(fc.uniqueArray(fc.oneof(alike, fc.string({ unit: "binary" }), fc.string())), (ids) => {
        const names = [...nameTools(ids).values()];
        for (const name of names) expect(name).toMatch(/^[A-Za-z][\w-]{0,47}$/);
        expect(new Set([...names, "check_task", "answer_task", "cancel_task"]).size).toBe(ids.length + 3);
        expect(nameTools(ids.toReversed())).toEqual(nameTools(ids));
      }),
    );
    expect(nameTools(["a b", "a_b"]).get("a_b")).toBe("a_b");
    const digested = nameTools(["翻译"]).get("翻译");
    expect(nameTools(["翻译", digested]).get("翻译")).not.toBe(digested);
  });
});
