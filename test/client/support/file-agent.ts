/** An agent with one stored file, whose routes a test can break. */
import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { cardAt, task } from "./mock.ts";
import { listen } from "./sockets.ts";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/**
 * `onDownload`, `onUpload` and `onCall` get `{ nth, request, response }`, and return true if they have answered. Each
 * read of the task gives a new link, and `expire` ends those that have been given.
 */
export async function fileAgent(bytes, { onDownload, onUpload, onCall, state = () => "COMPLETED", limits } = {}) {
  const [downloads, uploads, calls] = [[], [], []];
  let [links, expired] = [0, 0];
  const partOf = (content, filename) => ({
    url: `${url}/files/1?link=${++links}&signature=secret-of-the-link`,
    filename,
    mediaType: "application/octet-stream",
    metadata: { size: content.length, sha256: sha256(content) },
  });
  const server = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    const json = (status, body) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (pathname.includes("well-known")) return json(200, card);
    if (pathname === "/files/1") {
      const from = Number(/\d+/.exec(request.headers.range ?? "0")[0]);
      if (Number(searchParams.get("link")) <= expired) return json(403, { error: { code: 403, message: "Expired" } });
      const start = () => {
        const range = from > 0 && { "content-range": `bytes ${from}-${bytes.length - 1}/${bytes.length}` };
        return response.writeHead(from > 0 ? 206 : 200, { "content-length": bytes.length - from, ...range });
      };
      const cutAt = (end) => start().write(bytes.subarray(from, end), () => response.socket.end()) || true;
      const nth = downloads.push({ from, headers: request.headers });
      return onDownload?.({ nth, request, response, start, cutAt }) || start().end(bytes.subarray(from));
    }
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    if (pathname === "/files") {
      const nth = uploads.push({ body, headers: request.headers, query: Object.fromEntries(searchParams) });
      return onUpload?.({ nth, request, response }) || json(201, partOf(body, searchParams.get("name") ?? undefined));
    }
    const { id, params } = JSON.parse(body.toString());
    const nth = calls.push(params);
    if (onCall?.({ nth, request, response })) return;
    const artifacts = [{ artifactId: "a1", parts: [partOf(bytes, "film.bin")] }];
    const current = task(state(nth), undefined, { artifacts });
    json(200, { jsonrpc: "2.0", id, result: params.message ? { task: current } : current });
  });
  const { url } = server;
  const params = { url: `${url}/files`, maxBytes: 2 ** 30, requestBytes: 50_000, ...limits };
  const extensions = [{ uri: "urn:errand:files:v1", params }, { uri: "urn:errand:idempotent-send:v1" }];
  const card = cardAt(url, { capabilities: { extensions } });
  const expire = () => {
    expired = links;
  };
  return { url, card, downloads, uploads, calls, expire, part: () => partOf(bytes, "film.bin") };
}

/** Returns each file of the message as a stored file. */
export const mirror = {
  name: "Mirror",
  description: "Returns its files",
  async run(task) {
    for (const part of task.input.files) {
      const { filename = "unnamed.bin", mediaType } = part;
      await task.file(filename, async () => (await task.open(part)).stream, { mediaType });
    }
    return task.input.files.map(({ raw }) => (raw === undefined ? "uploaded" : "inline")).join(" ");
  },
};
