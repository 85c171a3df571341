/** The two places where the console appears, and what it does when its server goes away. */
import { request } from "node:http";
import { expect, test } from "vitest";
import { logistics } from "../../src/demo/logistics.ts";
import { listen } from "../client/support/sockets.ts";
import { operated } from "../operator/support.ts";
import { violations } from "../support/browser.ts";
import { newLocation } from "../support/stores.ts";
import { openApp, serveBeside, workbenchForTest } from "../workbench/support.ts";
import { ADMIN, agentOf, consoleIn } from "./support.ts";

test("on its own, under a proxy's path, it signs in and out, and outlasts a restart", async (context) => {
  const agent = agentOf("Desk", async (task) => (await task.ask("why", "Why is that?")).text);
  const store = newLocation({ lasts: true });
  let backEnd = await operated(agent, { store });
  const asked = [];
  let holding;
  const proxy = await listen(async (incoming, response) => {
    asked.push(incoming.url);
    if (!incoming.url.startsWith("/ops/")) return response.writeHead(404).end();
    if (incoming.url.split("?")[0] === "/ops/api/tasks") await holding;
    const { method, headers } = incoming;
    const outgoing = request(
      backEnd.server.consoleUrl + incoming.url.slice(4),
      { method, headers, agent: false },
      (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(
      outgoing.on("error", () =>
        response.headersSent ? response.destroy() : response.writeHead(502).end("Bad gateway"),
      ),
    );
  });
  const { id } = await backEnd.ann.send("go");
  const app = consoleIn(await openApp(context, { link: `${proxy.url}/ops/#/tasks/${id}` }));
  const { page, sees, field, click } = app;
  for (const wrong of ["wrong", "wröng…"]) {
    await app.signIn(wrong);
    await sees(/not this server's admin token/);
  }
  await app.signIn(` ${ADMIN} `);
  await field("Your answer").fill("It was late");

  await backEnd.server.close();
  await sees(/The server does not answer.*as of.*Why is that/s);
  await click("Answer");
  await sees(/may or may not have arrived/, app.card("Why is that?"));
  backEnd = await operated(agent, { store });
  await sees(/Live/);
  await click("Answer");
  await app.hasRows(["1 Desk completed", "2 why Why is that? answered", "2 result"]);
  expect((await backEnd.ann.get(id)).artifacts[0].parts).toMatchObject([{ text: "It was late" }]);

  // While one request for the list is unanswered, the other polls go round twice.
  let letGo;
  holding = new Promise((resolve) => {
    letGo = resolve;
  });
  const times = (path) => asked.filter((url) => url.split("?")[0] === `/ops/api/${path}`).length;
  await app.follow("Tasks");
  const rounds = times("server");
  await expect.poll(() => times("server")).toBeGreaterThan(rounds + 1);
  expect(times("tasks")).toBe(1);
  letGo();
  await app.lists(["Desk"]);

  expect(asked.filter((url) => !url.startsWith("/ops/") || url.includes(ADMIN))).toEqual([]);
  for (const script of asked.filter((url) => url.endsWith(".js"))) {
    expect((await (await fetch(proxy.url + script)).text()).includes("cm-editor"), "the editor's code").toBe(false);
  }
  const stored = () => page.evaluate(() => [sessionStorage, localStorage].map((one) => JSON.stringify(one)));
  expect((await stored()).map((text) => text.includes(ADMIN))).toEqual([true, false]);
  await click("Sign out Zoë");
  expect((await stored()).join()).not.toContain(ADMIN);

  await app.signIn();
  await sees(/Live/);
  await backEnd.server.close();
  backEnd = await operated(agent, { store, adminToken: "another".padEnd(32, "x") });
  await sees(/no longer takes your token/);
});

test("in the workbench it counts what waits, and a conversation leads to its timeline", async (context) => {
  const workbench = await workbenchForTest();
  const app = consoleIn(await openApp(context, workbench));
  const { page, sees, click, follow } = app;
  await sees(/Debug any A2A agent/);
  expect(await page.getByRole("link", { name: /^Console/ }).count()).toBe(0);

  await serveBeside(workbench, [logistics]);
  await click("Logistics");
  await click("Where is PKG-1042?");
  await page.getByRole("link", { name: "Console 1 waiting" }).waitFor();
  await app.field("Message").fill("Half a thought");
  await follow("Timeline");
  await app.hasRows(["1 Logistics input-required", "2 look up", "2 findings", /^2 confirm address .* open$/]);
  expect(await violations(page)).toEqual([]);
  const address = page.url();

  await page.getByRole("navigation", { name: "Open tabs" }).getByRole("button").first().click();
  expect(await app.field("Message").inputValue()).toBe("Half a thought");
  await page.goBack();
  await click("Approve");
  await page.getByRole("link", { name: "Console", exact: true }).waitFor();

  // A copied link in a new tab has no token. The printed link then leads to the same place.
  const other = await page.context().newPage();
  await other.goto(address);
  await other.getByText("Open the link that the command printed").waitFor();
  await other.goto(workbench.link);
  await other.getByRole("treeitem", { name: /Logistics completed/ }).waitFor();
  expect(other.url()).toBe(address);
});
