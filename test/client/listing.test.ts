import { expect, test } from "vitest";
import { serveForTest } from "../support/server.ts";
import { connected, failure } from "./support/clients.ts";
import { mockServer } from "./support/mock.ts";

const listing = async (card) =>
  `${(await mockServer((call) => call.send(200, { agents: { echo: { card } } }))).url}/registry`;

test("a server lists the skills whose scopes its caller has, to one with an API key too", async () => {
  const apiKey = "k".repeat(32);
  const skills = [
    { id: "say", description: "Says" },
    { id: "shout", description: "Shouts", scopes: ["loud"] },
  ];
  const { url } = await serveForTest(
    { name: "Echo", description: "Echoes", skills, reply: ({ text }) => text },
    { apiKeys: { ann: apiKey } },
  );
  const registry = `${url}/registry`;
  expect((await (await fetch(registry, { headers: { "x-api-key": apiKey } })).json()).agents.echo.skills).toEqual([
    "say",
  ]);
  expect((await (await connected("echo", { registry, apiKey })).send("hi")).text).toBe("hi");
});

test("credentials do not follow a list to another origin", async () => {
  const other = await mockServer((call) => call.send(404));
  const options = { registry: await listing(other.url), auth: "Bearer secret", authenticateCard: true };
  expect(await failure(connected("echo", options))).toMatchObject({ code: "ORIGIN_NOT_ALLOWED" });
  expect(other.calls).toEqual([]);
});

test("a list cannot name a file", async () => {
  const { message } = await failure(connected("echo", { registry: await listing("package.json") }));
  expect(message).toMatch(/is not a list of agents/);
});
