import { existsSync } from "node:fs";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { requires } from "./requires.ts";

const CHROMIUM = "/usr/bin/chromium";
/** The browser reaches nothing but this machine's loopback address. */
const args = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

/** A page in a browser of its own, until the test ends. */
export async function newPage(context, options = {}) {
  const install = "Run: apt-get install chromium";
  requires(context, { name: "Chromium", present: existsSync(CHROMIUM), install, platforms: ["linux"] });
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  onTestFinished(() => browser.close());
  const profile = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  profile.setDefaultTimeout(20_000);
  return profile.newPage();
}

/** What axe finds wrong with the page as it is, of these impacts. */
export async function violations(page, impacts = ["serious", "critical"]) {
  await page.evaluate(`if (!window.axe) { ${axe.source} }`);
  const found = await page.evaluate(async () => (await window.axe.run({ resultTypes: ["violations"] })).violations);
  return found.filter(({ impact }) => impacts.includes(impact)).map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
