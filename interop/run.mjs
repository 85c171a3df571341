// npm run interop [id...]: calls real frameworks both ways, and prints the table of docs/internals/interop.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { callPeer, serveTides } from "./errand.mjs";
import { install } from "./install.mjs";
import { serveModel } from "./model.mjs";
import { PEERS, titleOf } from "./peers.mjs";
import * as script from "./script.mjs";

const REPORT = "REPORT ";
const PEER_TIMEOUT_MS = 10 * 60_000;
const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  OTEL_SDK_DISABLED: "true",
  MASTRA_TELEMETRY_DISABLED: "1",
  MASTRA_OFFLINE: "1",
};

/** A peer serves its agent, calls Errand's, and prints a report. It ends when its stdin closes. */
async function withPeer(peer, urls, use) {
  const { command, args, cwd } = install(peer);
  // It gets none of this shell's keys, so it can reach no real model.
  const { PATH, PYTHONPATH } = process.env;
  const env = { PATH, PYTHONPATH, ...NO_TELEMETRY, ...urls, SCRIPT: JSON.stringify(script) };
  const child = spawn(command, args, { cwd, env, timeout: PEER_TIMEOUT_MS });
  let errors = "";
  child.stderr.on("data", (text) => {
    errors = (errors + text).slice(-2000);
  });
  await once(child, "spawn");
  try {
    for await (const line of createInterface(child.stdout)) {
      if (line.startsWith(REPORT)) return await use(JSON.parse(line.slice(REPORT.length)));
    }
    throw new Error(`It ended with no report: ${errors}`);
  } finally {
    child.kill("SIGKILL");
  }
}

const wanted = process.argv.slice(2);
const unknown = wanted.find((id) => !PEERS.some((peer) => peer.id === id));
if (unknown) {
  console.error(`There is no peer ${unknown}. Choose from ${PEERS.map(({ id }) => id).join(", ")}.`);
  process.exit(2);
}

const [model, tides] = await Promise.all([serveModel(), serveTides()]);
const rows = [];
const notes = [];
function addRow(peer, caller, faults) {
  const cells = script.CASES.map((name) => {
    if (faults[name].length === 0) return "yes";
    const limit = peer.limits?.[`${caller} ${name}`];
    const isKnown = limit && faults[name].every((fault) => limit.seen.test(fault));
    notes.push(
      `${titleOf(peer)}, ${name}, ${caller === "Errand" ? "called by Errand" : "calling Errand"}: ${isKnown ? limit.why : faults[name].join("; ")}`,
    );
    if (!isKnown) process.exitCode = 1;
    if (!isKnown) return "FAILED";
    return faults[name].every((fault) => fault.startsWith("by polling")) ? "partly" : "no";
  });
  rows.push([titleOf(peer), caller === "Errand" ? "Errand" : "The framework", ...cells]);
}

for (const peer of PEERS.filter(({ id }) => wanted.length === 0 || wanted.includes(id))) {
  console.error(`Running ${titleOf(peer)}`);
  await withPeer(peer, { MODEL_URL: model.url, ERRAND_URL: tides.url }, async ({ url, seen }) => {
    addRow(peer, "Errand", await callPeer(url));
    const faults = script.CASES.map((name) => [name, [script.faultIn(name, seen[name]) ?? []].flat()]);
    addRow(peer, "it", Object.fromEntries(faults));
  }).catch((error) => {
    notes.push(`${titleOf(peer)} did not run. ${error.message}`);
    process.exitCode = 1;
  });
}
model.close();
await tides.close();

const headings = ["Framework", "Caller", "Answer", "Stream", "Question", "Failure"];
for (const row of [headings, headings.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
console.log(["", ...notes.map((note) => `- ${note}`)].join("\n"));
