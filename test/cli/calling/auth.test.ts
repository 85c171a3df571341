import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { guarded, WHO } from "../../client/auth/support.ts";
import { SERVICE } from "../../support/oidc.ts";
import { authority } from "../../support/pki.ts";
import { tempDir } from "../../support/process.ts";
import { folder } from "../folder.ts";
import { asker, served } from "./agents.ts";
import { begin, run, shell, suggestion } from "./command.ts";

const KEY = "k".repeat(32);

async function setUp(options = {}) {
  const cache = join(tempDir(), "tokens");
  const agent = await guarded(options);
  const env = { ERRAND_TOKEN_CACHE: cache };
  const service = {
    ...env,
    ERRAND_CLIENT_ID: "service",
    ERRAND_CLIENT_SECRET: SERVICE.clientSecret,
    ERRAND_ISSUER: agent.issuer,
  };
  const signIn = async (args) => {
    const command = begin(args, { env, input: "" });
    await command.shows(/^ {2}http\S+\n/m, "stderr");
    await agent.oidc.signIn(/^ {2}(http\S+)/m.exec(command.output.stderr)[1]);
    return command.exited;
  };
  return { ...agent, env, service, signIn, cache, files: () => readdirSync(cache).map((name) => join(cache, name)) };
}

test.each(["device-code", "authorization-code"])(
  "one sign-in by %s serves the next command, until logout",
  async (flow) => {
    const { url, env, signIn, oidc, cache, files } = await setUp();
    const send = ["send", url, "hi", "--client-id", "app", "--flow", flow];
    expect(await signIn(send)).toMatchObject({ code: 0, stdout: "alice tasks:read" });
    expect(await run(send, { env })).toEqual({ code: 0, stdout: "alice tasks:read", stderr: "" });
    expect(oidc.grants).toHaveLength(1);
    if (process.platform !== "win32") {
      expect([cache, ...files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    }
    expect((await run(["logout", oidc.issuer], { env })).stderr).toBe("No tokens were kept.\n");
    expect(await run(["logout", url], { env })).toMatchObject({ code: 0, stderr: "Forgot 1 sign-in.\n" });
    expect(files()).toEqual([]);
  },
);

test("commands that run at once spend a refresh token once, and a dead one's lock stops nobody", async () => {
  const { url, env, signIn, files, grantTypes } = await setUp();
  const send = ["send", url, "hi", "--client-id", "app"];
  await signIn(send);
  const [file] = files();
  const expire = () => writeFileSync(file, readFileSync(file, "utf8").replace(/"expiresAt":\d+/, '"expiresAt":1'));
  expire();
  const results = await Promise.all([1, 2, 3].map(() => run(send, { env })));
  expect(results).toEqual(Array(3).fill({ code: 0, stdout: "alice tasks:read", stderr: "" }));
  expect(grantTypes()).toEqual(["device_code", "refresh_token"]);

  expire();
  writeFileSync(`${file}.lock`, "");
  utimesSync(`${file}.lock`, 1, 1);
  expect(await run(send, { env })).toMatchObject({ code: 0, stderr: "" });
  expect(files()).toEqual([file]);
});

test("every calling command takes the client from the environment, and shows no secret", async () => {
  const { url, service: env, oidc, files } = await setUp();
  for (const args of [
    ["send", url, "hi"],
    ["task", "list", url],
    ["chat", url],
    ["check", url],
  ]) {
    const { code, stdout, stderr } = await run([...args, "-v"], { env, input: "hi\n" });
    expect([args[0], code]).toEqual([args[0], 0]);
    expect(stdout).not.toContain("wants credentials");
    for (const secret of ["s3cret", oidc.grants[0].access_token]) expect(stdout + stderr).not.toContain(secret);
  }
  expect(oidc.grants).toHaveLength(1);
  expect(readFileSync(files()[0], "utf8")).not.toContain("s3cret");
  await run(["logout"], { env });
  expect((await run(["send", url, "hi", "--no-token-cache"], { env })).code).toBe(0);
  expect(files()).toEqual([]);
});

test("the command that answers a question signs in as this one did", async (context) => {
  const { url, env, signIn } = await setUp({ agent: { ...WHO, run: asker } });
  const { stderr } = await signIn(["send", url, "hi", "--client-id", "app", "--scope", "tasks:read tasks:write"]);
  expect(await shell(context, suggestion(stderr), { env })).toMatchObject({ code: 0, stderr: "" });
});

test("a registry's client comes before the environment's credentials, and a flag before both", async () => {
  const { url, issuer, env: base, oidc } = await setUp();
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the registry expands it
  const oauth = { clientId: "service", clientSecret: "${SECRET}", issuer };
  const dir = folder({ "agents.json": JSON.stringify({ agents: { who: { card: url, oauth } } }) });
  const env = {
    ...base,
    ERRAND_REGISTRY: join(dir, "agents.json"),
    SECRET: SERVICE.clientSecret,
    ERRAND_AUTH: "Bearer no",
  };
  expect((await run(["send", "who", "hi"], { env })).stdout).toBe("service tasks:read");
  const auth = `Bearer ${await oidc.token({ subject: "bob", scopes: ["tasks:read"] })}`;
  expect((await run(["send", "who", "hi", "--auth", auth], { env })).stdout).toBe("bob tasks:read");
  expect((await run(["logout", "who"], { env })).stderr).toBe("Forgot 1 sign-in.\n");
});

test("a cache that cannot be written costs only a warning", async () => {
  const { url, service, cache } = await setUp();
  writeFileSync(cache, "");
  const result = await run(["send", url, "hi"], { env: service });
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining("Set ERRAND_TOKEN_CACHE") });
});

test("--timeout ends a sign-in that nobody makes", async () => {
  const { url, env } = await setUp();
  const args = ["send", url, "hi", "--client-id", "app", "--flow", "authorization-code", "--timeout", "1s"];
  expect((await run(args, { env })).code).toBe(5);
});

test.each([
  ["send", { ERRAND_CLIENT_SECRET: "wrong" }, 1, "Check the client's id and secret"],
  ["check", { ERRAND_CLIENT_SECRET: "wrong" }, 1, "Check the client's id and secret"],
  ["check", { ERRAND_ISSUER: "" }, 2, "only to a provider that you name"],
  ["send", { ERRAND_AUTH: "Bearer t" }, 2, "Unset one"],
  ["send --scope a", { ERRAND_CLIENT_ID: "" }, 2, "add --client-id"],
  ["send --resource urn:other", {}, 1, "add --resource or --audience"],
])("%s with %j exits %i", async (line, changes, code, message) => {
  const { url, service } = await setUp();
  const result = await run([...line.split(" "), url], { env: { ...service, ...changes }, input: "hi" });
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
});

test("a 401 is followed by the ways in that the card has, and no others", async () => {
  const { url, issuer } = await guarded();
  const { stderr } = await run(["send", url, "hi"]);
  expect(stderr).toContain(`--client-id <id>, to sign in at ${issuer}\n`);
  expect(stderr).not.toContain("--api-key");

  const keyed = await served(WHO, { apiKeys: { ann: KEY } });
  const refused = await run(["send", keyed.url, "hi"]);
  expect(refused.stderr).toMatch(/Give credentials with:\n {2}--api-key <key>, or ERRAND_API_KEY\n$/);
  expect((await run(["send", keyed.url, "hi"], { env: { ERRAND_API_KEY: KEY } })).stdout).toBe("ann");
  const typed = await run(["send", keyed.url, "hi", "--api-key", KEY, "--transport", "grpc", "-v"]);
  expect([typed.stdout, typed.stderr.includes(KEY)]).toEqual(["ann", false]);
});

test("a client certificate works as Windows saves it, on HTTP and gRPC", async () => {
  const { ca, issue, server } = authority();
  const { url } = await served(WHO, { tls: { ...server(), clientCa: ca } });
  const pems = Object.entries({ ca, ...issue("depot") });
  const cwd = folder(Object.fromEntries(pems.map(([name, pem]) => [name, `\ufeff${pem.replaceAll("\n", "\r\n")}`])));
  const send = ["send", url, "hi", "--ca", "ca"];
  expect((await run(send, { cwd })).stderr).toContain("--cert <file> and --key <file>");
  for (const transport of ["rest", "grpc"]) {
    const { stdout } = await run([...send, "--cert", "cert", "--key", "key", "--transport", transport], { cwd });
    expect(stdout).toBe("depot");
  }
});
