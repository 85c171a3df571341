import { expect } from "vitest";
import { ADMIN, operated } from "../operator/support.ts";
import { openApp } from "../workbench/support.ts";

export { ADMIN, agentOf, ZOE } from "../operator/support.ts";

/** What the console adds to the handles of a page. */
export function consoleIn(app) {
  const { page } = app;
  const timeline = page.getByRole("tree", { name: "Timeline" });
  return {
    ...app,
    timeline,
    go: (address) => page.evaluate((hash) => void location.assign(hash), address),
    follow: (name) => page.getByRole("link", { name }).first().click(),
    card: (text) => page.getByRole("article").filter({ hasText: text }),
    row: (name) => timeline.getByRole("treeitem", { name }),
    /** Waits until the timeline's rows in view are these, each as its level and its label. */
    hasRows: (rows) =>
      expect
        .poll(
          () =>
            timeline
              .getByRole("treeitem")
              .evaluateAll((all) =>
                all.map((row) =>
                  [
                    row.ariaLevel,
                    ...[...row.querySelectorAll(".name, .outcome")].map((one) => one.textContent.trim()),
                  ].join(" "),
                ),
              ),
          { interval: 40 },
        )
        .toEqual(rows.map((row) => (typeof row === "string" ? row : expect.stringMatching(row)))),
    /** Waits until the task list has tasks of these agents, in this order. */
    lists: (agents) =>
      expect
        .poll(
          () =>
            page
              .locator(".task-table .task-link strong")
              .allInnerTexts()
              .then((all) => all.map((name) => name.trim())),
          { interval: 40 },
        )
        .toEqual(agents),
    async signIn(token = ADMIN) {
      await app.field("Admin token").fill(token);
      await app.field("Your name (optional)").fill("Zoë");
      await app.click("Sign in");
    },
  };
}

/** A server with its callers, and its console in a browser, where Zoë has signed in. */
export async function openConsole(context, agents, options = {}, browser = {}) {
  const backEnd = await operated(agents, options);
  const app = consoleIn(await openApp(context, { link: backEnd.server.consoleUrl }, browser));
  await app.signIn();
  await app.sees(/Live/);
  return { ...backEnd, ...app };
}
