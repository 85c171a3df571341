import { expect, test } from "vitest";
import { recordModules } from "./support/modules.ts";
import { ROOT, start } from "./support/process.ts";

const FOLDERS = /^dist\/(server|operator|service|features|scheduler|engine|store|telemetry\/logger)\b/;
const PACKAGES = /node_modules\/.*(hono|grpc|jose|undici|sqlite|\bpg\b|prom-client)|^dist\/vendor\//;
/** The schemas of the server's options, which `withEnvironment` needs at once. */
const SCHEMAS = /^dist\/(server\/(options-schema|environment)|(server|features)\/.*settings)\.js$/;

async function heavyModulesOf(code) {
  const { env, loaded } = recordModules();
  const script = `import * as errand from "errand";
    const agent = errand.defineAgent({ name: "Echo", description: "Echoes", run: () => "Done" });
    ${code}`;
  const exit = await start(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT, env }).exited;
  expect(exit.code, exit.stderr).toBe(0);
  expect(loaded()).toContain("dist/agent/define-agent.js");
  return loaded().filter((path) => (FOLDERS.test(path) || PACKAGES.test(path)) && !SCHEMAS.test(path));
}

test("defineAgent, withEnvironment and createPushReceiver load no server, store or logger", async () => {
  const code = `errand.withEnvironment({ port: 0 });
    errand.createPushReceiver({ url: "http://127.0.0.1/hook", allowUnsigned: true, onNotification() {} });`;
  expect(await heavyModulesOf(code)).toEqual([]);
});

test("serve loads them when it is called", async () => {
  const code = `await (await errand.serve(agent, { port: 0, grpcPort: false, store: ":memory:" })).close();`;
  expect(await heavyModulesOf(code)).toEqual(
    expect.arrayContaining(["dist/server/serve.js", "dist/store/store.js", "dist/telemetry/logger.js"]),
  );
});
