import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { hostServer } from "../serving/common.ts";
import { errand, ROOT, serveProcess } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { agentNamed, folder } from "./folder.ts";

const AGENT = { "agent.mjs": `export default ${agentNamed("Greeter")};` };
const run = (args, env) => errand(args, { cwd: folder(AGENT), env }).exited;

test("--version and --help print to stdout and exit 0", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await run(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await run(["serve", "--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("--public-url") });
});

test.each([
  ["", {}, /Usage: errand/],
  ["serv", {}, /Did you mean serve/],
  ["serve", {}, /missing required argument/],
  ["serve agent.mjs --prot 1", {}, /unknown option '--prot'/],
  ["serve agent.mjs --port 8o", {}, /--port is "8o"/],
  ["serve agent.mjs", { PORT: "70000" }, /PORT is "70000"/],
  ["serve agent.mjs --config absent.yaml", {}, /Cannot read absent\.yaml/],
  // The store cannot be opened, so even a server that let this through would end before it bound a port.
  ["serve agent.mjs --host 0.0.0.0 --store none://", {}, /no auth.*--allow-anonymous/],
  ["gateway gateway.yaml --registry agents.yaml", {}, /unknown option '--registry'/],
  ["card sign card.json --jwks key.json", {}, /private key with --signing-key/],
])("errand %s with %j is a usage error", async (line, env, message) => {
  const result = await run(line.split(" ").filter(Boolean), env);
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test.each(["serve", "dev", "gateway"])("%s has the flag that its refusal to start with no auth names", (name) => {
  const { options } = createProgram().commands.find((command) => command.name() === name);
  expect(options.map(({ long }) => long)).toContain("--allow-anonymous");
});

test("a port in use, or a store that cannot be opened, is an error of one line", async () => {
  const { port } = await hostServer();
  expect(await run(["serve", "agent.mjs", "--port", String(port), "--grpc-port", "0"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: Cannot listen .* in use.*\n$/),
  });
  expect(await run(["serve", "agent.mjs", "--store", "mysql://ann:secret@localhost/db"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: The store is a URL, but does not begin with postgres[^@]*\n$/),
  });
});

test("a flag wins over a variable, and a variable over --config", async () => {
  const token = "t".repeat(32);
  const config = `store: data/tasks.db
publicUrl: http://localhost/file
grpcPublicUrl: file.localhost:1
tokens:
  ann: ${token}
`;
  const dir = folder({ ...AGENT, "etc/errand.yaml": config });
  const { url } = await serveProcess("agent.mjs", dir, {
    args: ["--config", "etc/errand.yaml", "--public-url", "http://localhost/flag"],
    env: { PUBLIC_URL: "http://localhost/variable", GRPC_PUBLIC_URL: "variable.localhost:1" },
  });
  const { supportedInterfaces } = await (await fetch(`${url}/.well-known/agent-card.json`)).json();
  expect(supportedInterfaces[0].url).toBe("http://localhost/flag/rpc");
  expect(supportedInterfaces[2].url).toBe("variable.localhost:1");
  await expect(rpc(url).send("hi")).rejects.toMatchObject({ status: 401 });
  expect((await rpc(url, { authorization: `Bearer ${token}` }).send("hi")).status.state).toBe("TASK_STATE_COMPLETED");
  expect(existsSync(join(dir, "etc/data/tasks.db"))).toBe(true);
});
