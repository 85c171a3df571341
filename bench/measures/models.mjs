import { statSync } from "node:fs";
import { join } from "node:path";
import { Client } from "undici";
import { saying, unexpected } from "../calls.mjs";
import { atMost, figure, under } from "../report.mjs";
import { scratchFolder } from "../scratch.mjs";
import { costOf, withServer, withServers } from "../server-process.mjs";
import { median } from "../statistics.mjs";

const SERVERS = [{ server: "models" }, { server: "models", env: { BARE: "1" } }];

/** Resolves to the milliseconds until the first token, once the loop has made all its calls. */
async function runLoop(client, calls) {
  const request = { jsonrpc: "2.0", id: 1, method: "SendStreamingMessage", params: saying({ text: String(calls) }) };
  const headers = { "content-type": "application/json", "a2a-version": "1.0" };
  const start = performance.now();
  const { body } = await client.request({ method: "POST", path: "/rpc", headers, body: JSON.stringify(request) });
  let [text, firstMs] = ["", undefined];
  for await (const chunk of body) {
    text += chunk;
    if (firstMs === undefined && text.includes("call 1 ")) firstMs = performance.now() - start;
  }
  if (!text.includes(`call ${calls} `) || text.includes("FAILED")) throw unexpected(`${calls} calls`, text.slice(-500));
  return firstMs;
}

async function storeAfter(calls) {
  const folder = scratchFolder();
  const store = join(folder.path, "errand.db");
  const use = async (server) => {
    const client = new Client(server.url);
    await runLoop(client, calls).finally(() => client.close());
    await server.close();
    return statSync(store).size;
  };
  return withServer("models", use, { ERRAND_STORE: store }).finally(() => folder.remove());
}

export async function measure({ warmUp, tasks, rounds, sizes, addedUnder, timesAtMost }) {
  const [errand, bare] = await withServers(SERVERS, async (servers) => {
    const sides = servers.map((server) => ({
      server,
      client: new Client(server.url),
      firsts: [],
      cpu: sizes.map(() => []),
    }));
    for (let task = 0; task < warmUp + tasks; task++)
      for (const { client, firsts } of sides) firsts.push(await runLoop(client, 1));
    for (let round = 0; round <= rounds; round++) {
      for (const [at, calls] of sizes.entries())
        for (const { server, client, cpu } of sides)
          cpu[at].push((await costOf(server, () => runLoop(client, calls))).cpuMs);
    }
    await Promise.all(sides.map(({ client }) => client.close()));
    return sides.map(({ firsts, cpu }) => ({
      firstMs: median(firsts.slice(warmUp)),
      cpu: cpu.map((all) => median(all.slice(1))),
    }));
  });
  const [base, ...stores] = [await storeAfter(1), await storeAfter(sizes[0]), await storeAfter(sizes[1])];
  const grown = stores.map((bytes) => (bytes - base) / 1000);
  const growth = ([small, large]) => large / small;
  const row = (label, values) => [label, ...values.map((value) => figure(value)), figure(growth(values), 1)];
  const what = `a loop of ${sizes[1]} calls takes at most # times the`;
  return [
    {
      title: "A tool loop's first token",
      method: [
        `One caller, and a model that answers at once. The median of ${tasks} tasks, after ${warmUp}, from the request until the token arrives.`,
      ],
      rows: [
        ["Server", "Median ms"],
        ["Errand, SQLite", figure(errand.firstMs, 2)],
        ["The AI SDK on node:http", figure(bare.firstMs, 2)],
      ],
      targets: [under("Errand adds under # ms to the first token", addedUnder, errand.firstMs - bare.firstMs)],
    },
    {
      title: "A long tool loop",
      method: [
        `Each call but the last calls a tool, whose result has 200 words. CPU is the median of ${rounds} rounds. The store is counted above that after one call.`,
      ],
      rows: [
        ["", ...sizes.map((calls) => `${calls} calls`), "Times"],
        row("CPU ms, Errand", errand.cpu),
        row("CPU ms, the AI SDK alone", bare.cpu),
        row("Store kB", grown),
      ],
      targets: [
        atMost(`${what} CPU of one of ${sizes[0]}`, timesAtMost, growth(errand.cpu)),
        atMost(`${what} store of one of ${sizes[0]}`, timesAtMost, growth(grown)),
      ],
    },
  ];
}
