import { beforeEach, expect, test, vi } from "vitest";
import { serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";
import { example, read } from "./examples.ts";
import { hostOf, requiresPrograms, serveDemo, swapped, terminal } from "./operating.ts";

// An example may start several processes, which a busy machine makes many times slower.
vi.setConfig({ testTimeout: 180_000 });

beforeEach((context) => requiresPrograms(context, "bash", "openssl"));

test("a gateway forwards to one agent", async () => {
  const upstream = await serveForTest(agentOf(({ input }) => `You asked: ${input.text}`));
  const file = swapped(example("docs/guides/put-a-gateway-in-front.md", "orders:"), {
    "http://127.0.0.1:8001": upstream.url,
  });
  const shell = terminal({ files: { "gateway.yaml": file }, swaps: { "--port 8080": "--port 0" } });
  const gateway = await shell.serve(example("docs/guides/put-a-gateway-in-front.md", "gateway gateway.yaml"));
  const sending = example("docs/guides/put-a-gateway-in-front.md", "Where is order");
  expect(await shell.run(sending, { "localhost:8080": hostOf(gateway) })).toBe("You asked: Where is order 1042?");
});

test("the example gateway waits for Dana's approval, and lists its agents", async () => {
  const file = example("docs/guides/put-a-gateway-in-front.md", "dispatchers");
  expect(read("examples/gateway.yaml")).toContain(file);
  const files = { "examples/gateway.yaml": swapped(file, { "http://127.0.0.1:9999": (await serveDemo()).url }) };
  const shell = terminal({ files, swaps: { "--port 8080": "--port 0" } });
  const gateway = await shell.serve(example("docs/guides/put-a-gateway-in-front.md", "--grpc-port"));
  const swaps = { "localhost:8080": hostOf(gateway) };
  const journey = await shell.run(example("docs/guides/put-a-gateway-in-front.md", "what waits for Dana"), swaps);
  expect(journey).toMatch(/input-required.*"alternatives"/s);
  expect(await shell.run(example("docs/guides/put-a-gateway-in-front.md", "--registry"), swaps)).toContain("Sum: 42");
});
