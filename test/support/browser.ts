import axe from "axe-core";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { findChromium, INSTALL_CHROMIUM } from "../../scripts/chromium.mjs";
import { requires } from "./requires.ts";

const CHROMIUM = findChromium();
/** The browser reaches nothing but this machine's loopback address. */
const args = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

/** A page in a browser of its own, until the test ends. */
export async function newPage(context, options = {}) {
  requires(context, { name: "Chromium", present: CHROMIUM !== undefined, install: INSTALL_CHROMIUM });
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  onTestFinished(() => browser.close());
  const profile = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  profile.setDefaultTimeout(20_000);
  return profile.newPage();
}

/** What axe finds wrong with the page as it is, of these impacts. `runOnly` names rules, to save time. */
export async function violations(page, impacts = ["serious", "critical"], runOnly = undefined) {
  await page.evaluate(`if (!window.axe) { ${axe.source} }`);
  const options = { resultTypes: ["violations"], ...(runOnly && { runOnly }) };
  const found = await page.evaluate(async (given) => (await window.axe.run(given)).violations, options);
  return found.filter(({ impact }) => impacts.includes(impact)).map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
