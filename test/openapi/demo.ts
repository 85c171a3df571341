import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEMO_AGENTS, DEMO_TOKEN } from "../../src/demo/agents.ts";
import { ROOT } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";

export const DEMO_FILE = join(ROOT, "examples/openapi.json");
export const DEMO_TEXT = readFileSync(DEMO_FILE, "utf8");
export const AUTH = ["--auth", `Bearer ${DEMO_TOKEN}`];

/** The demo's agents on free ports, and what leads its document there. */
export async function serveDemo(options = {}) {
  const server = await serveForTest(DEMO_AGENTS, { tokens: { demo: DEMO_TOKEN }, grpcPort: 0, ...options });
  const moves = [
    ["http://127.0.0.1:9999", server.url],
    ["http://127.0.0.1:9998", `http://${server.grpcAddress}`],
  ];
  return {
    ...server,
    text: moves.reduce((text, [from, to]) => text.replaceAll(from, to), DEMO_TEXT),
    mapFlags: moves.flatMap((move) => ["--map", move.join("=")]),
  };
}
