import { fileURLToPath } from "node:url";
import { rolldown } from "rolldown";
import { describe, expect, test } from "vitest";
import { newPage } from "../support/browser.ts";
import { serveForTest } from "../support/server.ts";
import { clerk, newScript } from "./support/script.ts";
import { listen, relay } from "./support/sockets.ts";

const TOKEN = "t".repeat(32);
let bundled;

function bundle() {
  bundled ??= (async () => {
    const warnings = [];
    const input = fileURLToPath(new URL("support/page.mjs", import.meta.url));
    const build = await rolldown({ input, platform: "browser", onLog: (_, { message }) => warnings.push(message) });
    const { output } = await build.generate({ format: "esm" });
    await build.close();
    return { output, warnings };
  })();
  return bundled;
}

/** A page with the client as `errand`. */
async function openPage(context) {
  const page = await newPage(context);
  const { output } = await bundle();
  const { url } = await listen((request, response) => {
    const chunk =
      request.url === "/client.js" ? output[0] : output.find(({ fileName }) => request.url === `/${fileName}`);
    response.writeHead(200, { "content-type": chunk ? "text/javascript" : "text/html" });
    response.end(chunk?.code ?? '<script type="module">window.errand = import("/client.js")</script>');
  });
  await page.goto(url);
  return { page, origin: url };
}

test("under the browser condition, the client bundles with nothing of Node's", async () => {
  const { output, warnings } = await bundle();
  expect(warnings).toEqual([]);
  const own = output.map(({ fileName }) => fileName);
  const imported = output.flatMap(({ imports, dynamicImports }) => [...imports, ...dynamicImports]);
  expect(imported.filter((name) => !own.includes(name))).toEqual([]);
  expect(output.flatMap(({ moduleIds }) => moduleIds).filter((id) => /undici|grpc|client[\\/]node\b/.test(id))).toEqual(
    [],
  );
});

describe.for([{ transport: "jsonrpc" }, { transport: "rest" }, { a2aVersion: "0.3" }])(
  "in Chromium, with %o",
  (route) => {
    test("a page streams through a cut, answers a question, and gets typed errors", async (context) => {
      const { page, origin } = await openPage(context);
      const script = newScript();
      const proxy = await relay();
      const url = `http://127.0.0.1:${proxy.port}`;
      const server = await serveForTest(clerk(script), {
        corsOrigins: [origin],
        tokens: { ann: TOKEN },
        publicUrl: url,
      });
      proxy.target = Number(new URL(server.localUrl).port);
      await page.exposeFunction("sawText", () => script.open(proxy.cutAll()));

      const seen = await page.evaluate(
        async ([url, options]) => {
          const { connect, A2AError } = await window.errand;
          let resumed = false;
          const onWire = ({ headers = {} }) => {
            resumed ||= "last-event-id" in headers;
          };
          const client = await connect(url, { ...options, onWire });
          let streamed = "";
          for await (const { artifactUpdate } of client.stream("stream")) {
            streamed += artifactUpdate?.artifact.parts[0].text ?? "";
            if (streamed === "North") await window.sawText();
          }
          const { text } = await client.send("ask", { onInput: (question) => `${question.text} Leeds` });
          const error = await client.getTask({ id: "none" }).catch((thrown) => thrown);
          return { streamed, resumed, text, error: error instanceof A2AError && error.code };
        },
        [url, { ...route, auth: `Bearer ${TOKEN}` }],
      );
      expect(seen).toEqual({
        streamed: "Northwind",
        resumed: true,
        text: "To Which depot? Leeds",
        error: "TASK_NOT_FOUND",
      });
    });
  },
);

test("in Chromium, an agent that does not allow the page's origin is explained", async (context) => {
  const { page } = await openPage(context);
  const { url } = await serveForTest(clerk());
  const message = await page.evaluate(async (url) => {
    const { connect } = await window.errand;
    return connect(url, { retry: { retries: 0 } }).catch((error) => error.message);
  }, url);
  expect(message).toContain("CORS");
});
