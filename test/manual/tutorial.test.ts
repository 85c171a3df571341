/** Follows the README and the tutorial as a reader does, from a clone. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { consoleIn } from "../console/support.ts";
import { API_KEY, modelServer } from "../support/models.ts";
import { tempDir } from "../support/process.ts";
import { openApp } from "../workbench/support.ts";
import { example, read } from "./examples.ts";
import { freshMachine, terminal, withOwnTarball } from "./terminal.ts";

const at = (address, commands) => commands.replaceAll("localhost:9999", address);
const answerIn = (output) => /errand send .*--task-id.*/.exec(output)[0].replace("'your answer'", "yes");
const WORKBENCH = /Open the workbench:\s+(\S+)\n/;

test("the README's commands install Errand, serve its agent and start the demo", async (context) => {
  const { clone, env } = freshMachine();
  expect(read("examples/refunds.ts")).toBe(example("README.md", "defineAgent"));
  const server = terminal(context, clone, env);
  server.type(withOwnTarball(example("README.md", "npm pack")));
  const address = await server.address();
  const caller = terminal(context, clone, env);
  const asked = await caller.run(at(address, example("README.md", "errand check")));
  expect(asked).toMatch(/Refund 11 euros\?.*[1-9]\d* passed/s);
  expect(await caller.run(answerIn(asked))).toContain("Paid 11 euros");
  await server.stop("SIGINT");

  const [start, tests] = example("README.md", "npm start").split("\n");
  const demo = terminal(context, clone, env);
  demo.type(start.replace("#", "-- --workbench-port 0 #"));
  expect((await fetch((await demo.shows(WORKBENCH))[1])).status).toBe(200);
  // That line runs this very suite.
  expect(manifest.scripts).toHaveProperty(tests.split(" ")[1]);
}, 240_000);

test("the tutorial's agent delegates, waits for an approval, survives a kill and is in the console", async (context) => {
  const { clone, env } = freshMachine();
  await terminal(context, clone, env).run(withOwnTarball(example("docs/tutorial.md", "npm pack")));
  const home = tempDir();
  const project = join(home, "support");
  const save = (name, text) => writeFileSync(join(project, name), text);
  const first = terminal(context, home, env);
  await first.run(example("docs/tutorial.md", "errand new"));
  save("logistics.ts", example("docs/tutorial.md", "defineAgent"));
  save("model.ts", example("docs/tutorial.md", "scriptedModel"));
  save("agent.ts", example("docs/tutorial.md", "fromAiSdk"));

  await first.run(example("docs/tutorial.md", "errand serve"));
  const send = example("docs/tutorial.md", 'errand send localhost:9999 "Where');
  const killed = await first.address();
  const asked = await first.run(at(killed, send));
  expect(asked.replaceAll(/[\da-f-]{36}/g, "…")).toContain(at(killed, example("docs/tutorial.md", "To answer:")));
  await first.shows(/Calling the carrier/);
  expect(await first.run(`${example("docs/tutorial.md", "kill -9")}wait $! || echo "status $?"`)).toContain(
    "status 137",
  );

  const develop = async (more) => {
    const second = terminal(context, project, { ...env, ...more });
    second.type(`${example("docs/tutorial.md", "npm run dev").trim()} -- --workbench-port 0`);
    return { second, address: await second.address(), link: (await second.shows(WORKBENCH))[1] };
  };
  const { second, address, link } = await develop();
  expect(await first.run(at(address, example("docs/tutorial.md", "task list")))).toContain("input-required");
  const ending = "Your refund is on its way.";
  expect(await first.run(answerIn(asked).replace(killed, address))).toContain(ending);
  await second.shows(/Paying 10 euros/);
  expect((first.screen() + second.screen()).match(/Calling the carrier|Paying/g)).toEqual([
    "Calling the carrier",
    "Paying",
  ]);

  const app = consoleIn(await openApp(context, { link }));
  await app.page.getByText("Console", { exact: true }).first().click();
  await app.page.locator(".task-link").filter({ hasText: "Support" }).click();
  for (const row of [/Support.*completed/, /Logistics.*completed/, /look up/, /refund.*approved/])
    await app.row(row).waitFor();
  await first.run(at(address, send));
  await app.follow("Inbox");
  await app.click("Approve");
  await second.shows(/Paying.*Paying/s);
  await app.page.close();
  await second.stop("SIGINT");

  save("agent.test.ts", example("docs/tutorial.md", "testAgent"));
  expect(await first.run(example("docs/tutorial.md", "npm test"))).toContain("2 passed");

  const calls = [
    ["trace", { message: "P-1" }],
    ["refund", { euros: 7 }],
  ];
  const provider = await modelServer(({ number }) => ({ calls: [calls[number - 1]] }));
  save("model.ts", example("docs/tutorial.md", "@ai-sdk/openai"));
  save(".env", readFileSync(join(project, ".env.example"), "utf8").replace("OPENAI_API_KEY=", `$&${API_KEY}`));
  const real = await develop({ OPENAI_BASE_URL: provider.settings.baseURL });
  expect(await first.run(at(real.address, send))).toContain('"euros": 7');
  expect(provider.requests[1].results).toEqual(["The parcel is 2 days late."]);
}, 400_000);
