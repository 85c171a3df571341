import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, Rejected } from "errand";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { bearer } from "../operator/support.ts";
import { startOidc } from "../support/oidc.ts";
import { authority } from "../support/pki.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";
import { example, read } from "./examples.ts";
import { evaluate, hostOf, requiresPrograms, swapped, terminal } from "./operating.ts";

// An example may start several processes, which a busy machine makes many times slower.
vi.setConfig({ testTimeout: 180_000 });

const secretOf = (name) => name.padEnd(32, "-");
const files = { "agent.ts": read("examples/refunds.ts") };
const whoCalls = agentOf(({ caller }) => ({ data: caller }));

test("the shop starts a refund, and only Dana can approve it", async (context) => {
  requiresPrograms(context, "bash");
  const secrets = { SHOP_SECRET: secretOf("shop"), DANA_SECRET: secretOf("dana") };
  const shell = terminal({
    files: {
      "errand.yaml": swapped(example("docs/guides/secure-a-server.md", "SHOP_SECRET"), secrets),
      "agent.ts": example("docs/guides/secure-a-server.md", "defineAgent"),
    },
  });
  const { url } = await shell.serve(example("docs/guides/secure-a-server.md", "--config"));
  const [shop, dana] = Object.values(secrets).map((secret) => rpc(url, bearer(secret)));
  const { id: taskId } = await shop.send("Refund me");
  await expect(shop.send("yes", { taskId })).rejects.toMatchObject({ status: 403 });
  expect((await dana.call("ListTasks", {})).tasks).toMatchObject([{ id: taskId }]);
  expect(textOf((await dana.send("yes", { taskId })).artifacts[0])).toBe("Paid");

  const own = await dana.send("Refund me");
  await expect(dana.send("yes", { taskId: own.id })).rejects.toMatchObject({ status: 403 });
});

test("a provider's token names the caller and its tenant, over TLS", async () => {
  const [oidc, pki] = [await startOidc(), authority()];
  const { cert, key } = pki.server();
  const settings = swapped(example("docs/guides/secure-a-server.md", "tenantClaim"), {
    "https://id.example.com": oidc.issuer,
    "https://agents.example.com": oidc.audience,
    "cert.pem": JSON.stringify(cert),
    "key.pem": JSON.stringify(key),
  });
  const { url } = await serveForTest(whoCalls, parse(settings));
  const token = await oidc.token({ subject: "ann", claims: { org: "shop" } });
  const agent = await connect(url, { auth: `Bearer ${token}`, tls: { ca: pki.ca } });
  expect((await agent.send("Who?")).data).toMatchObject({ subject: "ann", tenant: "shop" });
});

test("operators get their roles from their groups, and a script uses an access token", async (context) => {
  requiresPrograms(context, "bash");
  const oidc = await startOidc();
  const env = { ERRAND_OPERATOR_AUDIENCE: "console" };
  const shell = terminal({ files, env, swaps: { "https://id.example.com": oidc.issuer } });
  const { consoleUrl } = await shell.serve(example("docs/guides/secure-a-server.md", "ERRAND_OPERATOR_ADMINS"));
  const tokenOf = (group) => oidc.token({ audience: "console", subject: "ann", claims: { groups: [group] } });
  const roleOf = async (group) => {
    const response = await fetch(`${consoleUrl}/api/server`, { headers: bearer(await tokenOf(group)) });
    return (await response.json()).operator?.role;
  };
  expect(await Promise.all(["sre", "audit", "sales"].map(roleOf))).toEqual(["admin", "reader", undefined]);

  const script = terminal({ env: { ACCESS_TOKEN: await tokenOf("sre") } });
  const swaps = { "https://console.example.com": consoleUrl };
  expect(await script.run(example("docs/reference/operators.md", "ACCESS_TOKEN"), swaps)).toMatch(/^No /);
});

test("a card that is signed by the server, or by hand, verifies with the public key", async (context) => {
  requiresPrograms(context, "bash");
  const shell = terminal({ files });
  const server = await shell.serve(example("docs/guides/secure-a-server.md", "generateKeyPairSync"));
  const swaps = { "localhost:9999": hostOf(server) };
  expect(await shell.run(example("docs/guides/secure-a-server.md", "card verify"), swaps)).toMatch(/\bvalid/i);
  const jwks = JSON.parse(readFileSync(join(shell.cwd, "trusted.json"), "utf8"));
  expect(jwks).not.toHaveProperty("d");

  const { card } = await connect((await serveForTest(whoCalls)).url);
  writeFileSync(join(shell.cwd, "card.json"), JSON.stringify(card));
  await shell.run(example("docs/reference/signing.md", "card sign"));
  const verified = (name) => connect(join(shell.cwd, name), { verifyCard: { jwks } });
  expect((await verified("signed.json")).card.name).toBe(card.name);
  await expect(verified("card.json")).rejects.toMatchObject({ code: "INVALID_CARD" });
});

test("a function of one's own identifies callers by their session", async () => {
  const sessions = { find: (id) => (id === "s1" ? { user: "ann", company: "acme", roles: ["sales"] } : undefined) };
  const code = example("docs/reference/security.md", "authenticate:").replace("await serve", "return serve");
  const { url } = await evaluate(code, { serve: serveForTest, agent: whoCalls, sessions });
  const agent = await connect(url, { apiKey: "s1" });
  expect((await agent.send("Who?")).data).toEqual({ subject: "ann", tenant: "acme", scopes: ["sales"] });
  await expect(rpc(url, { "x-session": "s2" }).send("Who?")).rejects.toMatchObject({ status: 401 });
});

test("authorize lets support cancel, and refuses a suspended tenant", async () => {
  const code = `return { ${example("docs/reference/security.md", "authorize:")} }`;
  const options = await evaluate(code, { suspended: new Set(["late"]) });
  const callers = { ann: {}, sam: { scopes: ["support"] }, bob: { tenant: "late" } };
  const entries = Object.entries(callers).map(([name, more]) => [name, { secret: secretOf(name), ...more }]);
  const asking = agentOf(async (task) => (await task.ask("which", "Which?")).text);
  const { url } = await serveForTest(asking, { ...options, tokens: Object.fromEntries(entries) });
  const [ann, sam, bob] = entries.map(([, { secret }]) => rpc(url, bearer(secret)));
  const { id } = await ann.send("go");
  expect((await sam.call("CancelTask", { id })).status.state).toBe("TASK_STATE_CANCELED");
  await expect(bob.send("go")).rejects.toMatchObject({ status: 403 });
});

test("an allowance that is used up refuses new messages", async () => {
  const spender = agentOf((task) => task.cost({ amount: 100, currency: "USD" }));
  const tokens = { ann: { secret: secretOf("ann"), tenant: "acme" } };
  const { url } = await serveForTest(spender, {
    ...parse(example("docs/reference/security.md", "allowances:")),
    tokens,
  });
  const ann = rpc(url, bearer(secretOf("ann")));
  expect((await ann.send("go")).status.state).toBe("TASK_STATE_COMPLETED");
  await expect(ann.send("go")).rejects.toMatchObject({ status: 429 });
});

test("scan refuses what comes in, and redacts what goes out", async () => {
  const options = await evaluate(`return { ${example("docs/reference/security.md", "isMalware")} }`, {
    Rejected,
    isMalware: (parts) => parts.some(({ text }) => text === "virus"),
    redactCardNumbers: ({ text }) => ({ text: text.replaceAll(/\d/g, "x") }),
  });
  const agent = rpc(
    (
      await serveForTest(
        agentOf(() => "Card 4111"),
        options,
      )
    ).url,
  );
  expect(textOf((await agent.send("Which card?")).artifacts[0])).toBe("Card xxxx");
  await expect(agent.send("virus")).rejects.toThrow("did not pass the virus check");
});

test("after its key is lost, a store serves its tasks again once the secrets are dropped", async (context) => {
  requiresPrograms(context, "bash");
  const shell = terminal();
  const store = join(shell.cwd, ".errand/errand.db");
  const open = () => serveForTest(whoCalls, { store, signingKey: true });
  const first = await open();
  const { id } = await rpc(first.url).send("Who?");
  await first.close();
  rmSync(`${store}.key`);
  await expect(open()).rejects.toThrow("drop-secrets");

  await shell.run(example("docs/reference/security.md", "drop-secrets"));
  expect(await rpc((await open()).url).state(id)).toBe("TASK_STATE_COMPLETED");
});
