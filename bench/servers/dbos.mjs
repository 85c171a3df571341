// A DBOS workflow behind node:http. It echoes the text after a number of steps, as Errand's agent does.
// DBOS opens no port, and exports nothing unless it is given a Conductor key or OTLP is enabled.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { reportToParent } from "./parent.mjs";

async function run({ text, steps }) {
  let sum = 0;
  for (let step = 1; step <= steps; step++) sum += await DBOS.runStep(async () => step, { name: "count" });
  return { text, sum };
}

const workflow = DBOS.registerWorkflow(run);
DBOS.setConfig({ name: "bench", systemDatabaseUrl: process.env.DATABASE_URL, enableOTLP: false });
await DBOS.launch();

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return response.end();
  response.setHeader("content-type", "application/json");
  try {
    const input = await json(request);
    const result = await DBOS.withNextWorkflowID(request.headers["idempotency-key"], () => workflow(input));
    response.end(JSON.stringify(result));
  } catch (error) {
    response.writeHead(500).end(JSON.stringify({ error: error.message }));
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");
reportToParent({ url: `http://127.0.0.1:${server.address().port}` });
