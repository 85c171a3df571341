import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { findChromium, INSTALL_CHROMIUM } from "../../scripts/chromium.mjs";
import { atMost, figure, range } from "../report.mjs";
import { COMMAND, withServer } from "../server-process.mjs";
import { median, percentile } from "../statistics.mjs";

const TITLE = "A long stream in the workbench";
const CHROMIUM = findChromium();
/** About four rows, as from a wheel that is turned quickly. */
const PIXELS_A_FRAME = 120;

/** Runs `errand workbench` for as long as `use` takes, and gives it the link that the command prints. */
async function withWorkbench(use) {
  const args = [COMMAND, "workbench", "--port", "0", "--no-open"];
  // A new folder has an empty workspace.
  const cwd = mkdtempSync(join(tmpdir(), "errand-bench-"));
  const child = spawn(process.execPath, args, { cwd, env: {}, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  try {
    for await (const line of createInterface(child.stdout)) {
      const link = /http:\/\/\S+/.exec(line)?.[0];
      if (link) return await use(link);
    }
    throw new Error("The workbench ended before it printed its link.");
  } finally {
    child.kill("SIGKILL");
    await exited;
    rmSync(cwd, { recursive: true });
  }
}

/** Runs in the page. Resolves to the milliseconds from each frame to the next. */
async function scroll(list, { frames, pixels }) {
  const nextFrame = () => new Promise(requestAnimationFrame);
  const times = [];
  list.scrollTop = list.scrollHeight / 2;
  await nextFrame();
  for (let last = await nextFrame(); times.length < frames; ) {
    list.scrollTop += pixels;
    const now = await nextFrame();
    times.push(now - last);
    last = now;
  }
  return times;
}

async function trial(browser, link, url, { events, frames }) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  const click = (name) => page.getByRole("button", { name, exact: true }).last().click();
  await page.goto(link);
  await click("New request");
  await page.getByLabel("URL", { exact: true }).fill(url);
  await page.getByLabel("Method").selectOption("SendStreamingMessage");
  await click("Generate request body");
  await click("Replace request body");

  const start = performance.now();
  await click("Send");
  const hasLastRow = (count) => document.querySelector(`[aria-posinset="${count}"]`)?.textContent.includes("completed");
  await page.waitForFunction(hasLastRow, events, { timeout: 120_000 });
  const ms = performance.now() - start;
  const times = await page.getByRole("listbox").evaluate(scroll, { frames, pixels: PIXELS_A_FRAME });
  await page.close();
  return { ms, middle: median(times), slow: percentile(times, 95) };
}

export async function measure(plan) {
  if (!CHROMIUM) {
    const target = { claim: "the workbench is measured", found: "no Chromium", met: false };
    const method = [`Chromium is not installed. ${INSTALL_CHROMIUM}`];
    return { title: TITLE, method, rows: [["Not measured"]], targets: [target] };
  }
  const { rounds, events, frames, frameAtMost } = plan;
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
  const trials = [];
  const run = async ({ url }) => {
    while (trials.length < rounds) trials.push(await withWorkbench((link) => trial(browser, link, url, plan)));
  };
  const env = { EVENTS: String(events) };
  await withServer("events", run, env).finally(() => browser.close());

  const [times, middles, slows] = ["ms", "middle", "slow"].map((name) => trials.map((one) => one[name]));
  return {
    title: TITLE,
    method: [
      `An agent streams as fast as it can into the built page, in headless Chromium ${browser.version()}.`,
      "Taking it in lasts from the click on Send until the last event's row is in the page.",
      `The list is then scrolled by ${PIXELS_A_FRAME} pixels a frame for ${frames} frames. A frame at 60 Hz is 16.7 ms.`,
      `Rounds: ${rounds}, each in a new page. Each figure is the median of the rounds.`,
    ],
    rows: [
      ["Events", "Taken in, ms", "Range", "Median frame, ms", "95th percentile, ms"],
      [figure(events), figure(median(times)), range(times), figure(median(middles), 1), figure(median(slows), 1)],
    ],
    targets: [
      atMost(`95% of the frames take at most # ms while ${figure(events)} events scroll`, frameAtMost, median(slows)),
    ],
  };
}
