// The service that Restate's server calls, over HTTP/2. It echoes the text after a number of steps, as Errand's agent does.
import { once } from "node:events";
import { createServer } from "node:http2";
import { createEndpointHandler, service } from "@restatedev/restate-sdk";
import { reportToParent } from "./parent.mjs";

async function run(context, { text, steps }) {
  let sum = 0;
  for (let step = 1; step <= steps; step++) sum += await context.run("count", () => step);
  return { text, sum };
}

// The SDK's own `serve` would listen on every address.
const server = createServer(createEndpointHandler({ services: [service({ name: "bench", handlers: { run } })] }));
await once(server.listen(0, "127.0.0.1"), "listening");
reportToParent({ url: `http://127.0.0.1:${server.address().port}`, node: process.versions.node });
