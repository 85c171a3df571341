import { expect, test } from "vitest";
import { DEMO_AGENTS, DEMO_TOKEN } from "../../src/demo/agents.ts";
import { serveForTest } from "../support/server.ts";
import { check, probesOf } from "./support.ts";

const auth = `Bearer ${DEMO_TOKEN}`;
const serveDemo = () => serveForTest(DEMO_AGENTS, { tokens: { default: DEMO_TOKEN } });
const INTERFACES = ["JSONRPC 1.0", "HTTP+JSON 1.0", "GRPC 1.0", "JSONRPC 0.3"];
const CASES = ["/", "/agents/calculator", "/agents/logistics"].flatMap((path) =>
  [false, true].map((send) => [path, send]),
);

test.each(CASES)("the demo at %s has no findings with its token (send: %s)", async (path, send) => {
  const report = await check((await serveDemo()).url + path, { auth, send });
  expect(report.findings).toEqual([]);
  const work = path.endsWith("logistics") ? ["send", "stream", "cancel"] : ["send", "stream"];
  const probes = ["version", "auth", "errors", "streaming", "push", "extended-card", ...(send ? work : [])];
  for (const where of INTERFACES) expect(probesOf(report.passed, where)).toEqual(expect.arrayContaining(probes));
});

test.each(CASES)(
  "the demo at %s has no findings without it, and passes only what was seen (send: %s)",
  async (path, send) => {
    const report = await check((await serveDemo()).url + path, { send });
    expect(report.findings).toEqual([]);
    expect(probesOf(report.passed, "JSONRPC 1.0")).toEqual(["auth", "cors-credentials"]);
    expect(probesOf(report.passed, "GRPC")).toEqual(["auth"]);
    expect(probesOf(report.skipped, "GRPC")).toEqual(["version", "the-rest"]);
  },
);

test.each(["support", "research", "retrieval", "summary", "review"])("nor has its agent %s", async (id) => {
  expect((await check(`${(await serveDemo()).url}/agents/${id}`, { auth, send: true })).findings).toEqual([]);
});

test("the card that the demo gives to clients of 0.3 has no findings", async () => {
  const report = await check((await serveDemo()).url, { auth, a2aVersion: "0.3" });
  expect(report.findings).toEqual([]);
  expect(probesOf(report.skipped, "GRPC")).toEqual(["all"]);
});
