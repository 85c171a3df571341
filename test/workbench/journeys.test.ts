/** The same journey through every view, on each binding and version, to Errand and to the official SDK. */
import { expect, test } from "vitest";
import { DEMO_AGENTS } from "../../src/demo/agents.ts";
import { newScript, PEERS } from "../client/support/script.ts";
import { openApp, serveBeside, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };
const INTERFACES = ["JSONRPC 1.0", "HTTP+JSON 1.0", "GRPC 1.0", "JSONRPC 0.3"];

test("the demo can be used on every interface", LONG, async (context) => {
  const workbench = await workbenchForTest();
  await serveBeside(workbench, DEMO_AGENTS, { grpcPort: 0 });
  const app = await openApp(context, workbench);
  const { page, click, show, sees } = app;
  const turns = page.locator(".round");
  await click("Logistics");

  for (const [index, name] of INTERFACES.entries()) {
    await show("Agent Card");
    if (index > 0) await page.getByRole("group", { name }).getByRole("button").click();

    await show("Conversation");
    await click("Where is PKG-1042?");
    await sees(/Due in 24 hours.*still go to 12 Harbour Road/s, app.region("Approval needed"));
    await sees(/is 2 days late/, page.getByRole("article", { name: "Artifact findings" }));

    await show("Push");
    await click("Add config");
    await app.button("Delete the config workbench").waitFor();
    await show("Conversation");
    await click("Reject");
    await app.field("Answer").fill("12");
    await click("Answer");
    await sees(/"address": "12".*completed/s, turns.last());
    expect(await page.getByRole("article").count()).toBe(2);
    const id = await turns.last().locator(".id code").innerText();
    await click("New conversation");

    await show("Push");
    await sees(new RegExp(`Verified\\s+completed · task ${id}`), app.region("Notifications"));
    await show("Tasks");
    await sees(name.endsWith("0.3") ? /0.3 cannot list tasks/ : new RegExp(`${id}\\s+completed`));

    await show("Request");
    await app.generate("SendStreamingMessage");
    await click("Send");
    await click("Resubscribe");
    await sees(/\(resubscribed\) input-required/, app.region("Response"));
    await click("Cancel task");
    await sees(/canceled/, app.region("The task"));
    await sees(/^OK\s+(HTTP 200|gRPC) · .* in all$/, app.field("Outcome"));
  }
});

test("agents of the official SDK can be used on every interface", LONG, async (context) => {
  const app = await openApp(context, await workbenchForTest());
  const { page, click, show, sees, say } = app;
  const last = page.locator(".round").last();

  for (const [index, peer] of PEERS.filter(({ official }) => official).entries()) {
    const script = newScript();
    await app.useCard((await peer.serve(script)).url, INTERFACES[index]);
    await click("Fetch extended card");
    await sees(/Extended card\s+Unsigned.*For friends/s);

    await show("Request");
    await app.generate("SendStreamingMessage", (body) => body.replace("Hello", "stream"));
    await click("Send");
    await sees(/North/, app.region("The task"));
    await click("Stop");
    await sees(/Disconnected. That does not cancel anything/, app.region("Response"));
    // The task ends while nobody listens, and so can no longer be subscribed to.
    script.open();
    await click("Resubscribe");
    await sees(/completed.*Northwind/s, app.region("The task"));

    await show("Conversation");
    await say("ask");
    await sees(/Which depot\?/, app.region("Question"));
    await say("Leith");
    await sees(/To Leith.*completed/s, last);
    await say("ask");
    await app.region("Question").waitFor();
    await click("Cancel task");
    await sees(/canceled/, last);
    expect(await page.getByText("This breaks the rules").count()).toBe(0);
  }
});
