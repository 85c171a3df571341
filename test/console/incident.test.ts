import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../eval/project.ts";
import { operatorAt } from "../operator/support.ts";
import { serveProcess } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { openApp } from "../workbench/support.ts";
import { ADMIN, consoleIn } from "./support.ts";

const COUNT = 200;

const shop = (carrier) => `
import { appendFileSync } from "node:fs";
const effect = (line) => appendFileSync(process.env.EFFECTS ?? "eval-effects", line + "\\n");
function labelFor(parcel) {
  return ${carrier}.toUpperCase();
}
export default { name: "Shop", description: "Ships orders", async run(task) {
  const order = task.input.text;
  if (order === "lost") throw new Error("No such order");
  const parcel = await task.step("charge", () => (effect("charge " + order), { shipping: { carrier: "dhl" } }));
  const label = await task.step("print label", () => labelFor(parcel), { retries: 0 });
  await task.step("ship", () => effect("ship " + order));
  return "Shipped by " + label;
} };`;
const [BAD, GOOD] = [shop("parcel.carrier"), shop("parcel.shipping.carrier")];

test("an incident goes from its cause, through a repair of every task, to a regression test", async (context) => {
  const folder = project({ "shop.mjs": BAD });
  const env = { ERRAND_ADMIN_TOKEN: ADMIN, ERRAND_LOG: "silent", EFFECTS: "effects" };
  const serve = async () => {
    const server = await serveProcess("shop.mjs", folder.dir, { args: ["--console-port", "0"], env });
    const [, consoleUrl] = await server.printed(/console +(http\S+)/i);
    return { ...server, consoleUrl };
  };
  const broken = await serve();
  const orders = Array.from({ length: COUNT }, (_, at) => `order ${at}`);
  await Promise.all(["lost", ...orders].map((text) => rpc(broken.url).send(text)));

  let fixed;
  const app = consoleIn(await openApp(context, { link: broken.consoleUrl, alsoAt: () => fixed?.consoleUrl }));
  const { page, sees, click, follow, dialog } = app;
  await app.signIn();
  await follow("Failures by cause");
  await sees(
    /TypeError: Cannot read properties of undefined \(reading 'toUpperCase'\)\s+200\s+200.*No such order\s+1\s+1/s,
  );
  await follow(/^TypeError/);
  await follow(/^Shop/);
  await sees(/print label.*at labelFor \(.*shop\.mjs:\d+/s);
  await app.row(/charge/).click();
  await sees(/"shipping":\s*\{\s*"carrier": "dhl"/);
  folder.write("cases.yaml", readFileSync((await app.download("Save as a test case")).path));

  const evaluate = () => folder.run(["--agent", "shop.mjs"]);
  expect(await evaluate()).toMatchObject({ code: 1, stdout: expect.stringContaining("toUpperCase") });
  folder.write("shop.mjs", GOOD);
  await broken.kill();
  expect(await evaluate()).toMatchObject({ code: 0 });
  fixed = await serve();

  await page.goto(`${fixed.consoleUrl}/#/tasks?view=causes`);
  await app.signIn();
  await page
    .getByRole("row", { name: /TypeError/ })
    .getByRole("button", { name: "Resume…" })
    .click();
  await click("Resume 200 failed tasks");
  await sees(/200 of 200 done/, dialog);
  await click("Done");
  await sees(/200 completed.*No such order\s+1\s+1.*toUpperCase'\)\s+200\s+0/s);

  const effects = orders.flatMap((order) => [`charge ${order}`, `ship ${order}`]);
  expect(folder.read("effects").trim().split("\n").sort()).toEqual(effects.sort());
  expect(await operatorAt(fixed.consoleUrl).call("totals?resumed=false")).toMatchObject({ total: 1 });
}, 300_000);
