// Errand's side: an agent for the frameworks to call, and the ways in which Errand calls theirs.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, defineAgent, Failed, serve } from "errand";
import { serveGateway } from "errand/integrations";
import { CASES, CHUNKS, faultIn, QUESTION, REASON, REPLY } from "./script.mjs";

const silent = () => {};
const log = { debug: silent, info: silent, warn: silent, error: silent };
const OPTIONS = { port: 0, grpcPort: false, store: ":memory:", handleSignals: false, shutdownGrace: 0, log };

async function* slowly() {
  for (const chunk of CHUNKS) yield await sleep(100, chunk);
}

export function serveTides() {
  async function run(task) {
    const { text } = task.input;
    if (text === "failure") throw new Failed(REASON);
    if (text === "question") return `High tide at ${(await task.ask("port", QUESTION)).text}`;
    if (text !== "stream") return CHUNKS.join("");
    await task.artifact("tides", slowly);
  }
  return serve(defineAgent({ name: "Tides", description: "Knows the tides", run }), OPTIONS);
}

async function see(client, name, options) {
  const seen = { chunks: 0 };
  const onInput = ({ text, data }) => {
    if (seen.question !== undefined) return undefined;
    seen.question = text || JSON.stringify(data);
    return REPLY;
  };
  try {
    const following = client.stream(name, { ...options, onInput, timeout: "20s" });
    for await (const { artifactUpdate } of following) if (artifactUpdate) seen.chunks++;
    const { state, text, status } = await following.result();
    return { ...seen, text, error: ["completed", "replied"].includes(state) ? undefined : `${state}: ${status}` };
  } catch (error) {
    return { ...seen, error: error.message };
  }
}

/** Each case by stream, by polling, and through a gateway, which delegates. Resolves to the faults of each case. */
export async function callPeer(url) {
  const dir = mkdtempSync(join(tmpdir(), "errand-interop-"));
  const file = join(dir, "gateway.yaml");
  writeFileSync(file, JSON.stringify({ agents: { peer: { url } } }));
  const gateway = await serveGateway(file, OPTIONS);
  try {
    const direct = await connect(url);
    const ways = [
      ["by stream", direct],
      ["by polling", direct, { poll: true }],
      ["at the gateway", await connect(`${gateway.url}/agents/peer`)],
    ];
    const faults = {};
    for (const name of CASES) {
      faults[name] = [];
      for (const [way, client, options] of ways) {
        if (name === "stream" && options?.poll) continue;
        const fault = faultIn(name, await see(client, name, options));
        if (fault) faults[name].push(`${way}, ${fault}`);
      }
    }
    return faults;
  } finally {
    await gateway.close();
    rmSync(dir, { recursive: true });
  }
}
