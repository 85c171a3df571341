import { describe, expect, test } from "vitest";
import { collect, userMessage } from "../support/rpc.ts";
import { agent, echo } from "./support/agents.ts";
import { BINDINGS, refusal, serveOn } from "./support/callers.ts";

const version = (value) => ({ "a2a-version": value });

describe.each(BINDINGS)("versions on %s", (binding) => {
  test("a patch number is ignored", async () => {
    const caller = await serveOn(binding, echo());
    expect((await caller.call("ListTasks", {}, version("1.0.7"))).tasks).toEqual([]);
  });

  test("any other version is refused by name, with those that are served", async () => {
    const caller = await serveOn(binding, echo());
    for (const asked of ["0.2", "1.1", "1", "2.0", "latest"]) {
      expect(await refusal(caller.call("SendMessage", { message: userMessage("hi") }, version(asked)))).toMatchObject({
        code: "VERSION_NOT_SUPPORTED",
        message: expect.stringContaining(`"${asked}"`),
        metadata: { supportedVersions: binding === "JSONRPC" ? "1.0, 0.3" : "1.0" },
      });
    }
    expect((await caller.list()).totalSize).toBe(0);
  });

  test.each([undefined, "", "0.3"])(
    "a 1.0 request under the version %j is told which header to send",
    async (asked) => {
      const caller = await serveOn(binding, echo());
      expect(await refusal(caller.call("SendMessage", { message: userMessage("hi") }, version(asked)))).toMatchObject({
        code: binding === "JSONRPC" ? "METHOD_NOT_FOUND" : "VERSION_NOT_SUPPORTED",
        message: expect.stringMatching(/0\.3.*A2A-Version: 1\.0/),
      });
    },
  );
});

describe.each(BINDINGS)("extensions on %s", (binding) => {
  const extended = agent({
    extensions: [{ uri: "urn:test:geo" }, { uri: "urn:test:units" }, { uri: "urn:test:terms", required: true }],
    run: (task) => ({ data: task.extensions }),
  });

  test("those that both sides have reach the agent and are echoed", async () => {
    const caller = await serveOn(binding, extended);
    const asked = { "a2a-extensions": "urn:test:unknown,urn:test:geo , urn:test:terms" };
    const { value, headers } = await caller.unary("SendMessage", { message: userMessage("hi") }, asked);
    expect(value.task.artifacts[0].parts[0].data).toEqual(["urn:test:geo", "urn:test:terms"]);
    expect(headers["a2a-extensions"]).toBe("urn:test:geo, urn:test:terms");
    const stream = await caller.open("SendStreamingMessage", { message: userMessage("hi") }, asked);
    expect(stream.headers["a2a-extensions"]).toBe("urn:test:geo, urn:test:terms");
    expect(await collect(stream.events)).toHaveLength(4);
  });

  test("a message without a required one is refused, and nothing is stored", async () => {
    const caller = await serveOn(binding, extended);
    const asked = { "a2a-extensions": "urn:test:geo, urn:test:terms:v2" };
    expect(await refusal(caller.call("SendMessage", { message: userMessage("hi") }, asked))).toMatchObject({
      code: "EXTENSION_SUPPORT_REQUIRED",
      metadata: { extension: "urn:test:terms" },
    });
    const { value, headers } = await caller.unary("ListTasks");
    expect(value.totalSize).toBe(0);
    expect(headers).not.toHaveProperty("a2a-extensions");
  });
});
