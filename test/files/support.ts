import { createHash, randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { agentOf, bearer, operated } from "../operator/support.ts";
import { newLocation, ON_POSTGRES, rowsIn } from "../support/stores.ts";

export { agentOf };
export const MIB = 2 ** 20;
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
export const BYTES = randomBytes(1.25 * MIB);
export const fileOf = (task, name = task.artifacts[0].name) => task.artifacts.find((one) => one.name === name).parts[0];
export const fetched = async ({ url }) => Buffer.from(await (await fetch(url)).arrayBuffer());
export const refusal = async (response) => [response.status, (await response.json()).error.message];

export const maker = agentOf("Maker", (task) => task.file("data.bin", BYTES).then(() => {}));
/** Gives the hash of each file that it is sent. */
export const hasher = agentOf("Hasher", {
  inputModes: ["*/*"],
  run: (task) =>
    task.step("hash", async () => {
      const files = await Promise.all(task.input.files.map((part) => task.open(part)));
      const hashes = await Promise.all(files.map(async ({ stream }) => sha256(Buffer.concat(await stream.toArray()))));
      return hashes.join();
    }),
});

/** The ids of the blobs in a store's default place. */
export async function blobsIn(store) {
  if (!ON_POSTGRES) return existsSync(`${store}.files`) ? readdirSync(`${store}.files`).sort() : [];
  return (await rowsIn(store, "SELECT DISTINCT file_id FROM file_chunks ORDER BY 1")).map(({ file_id }) => file_id);
}

export async function withFiles(agents, options = {}) {
  const store = newLocation({ lasts: true });
  const served = await operated(agents, { store, ...options });
  const post = (body, query = "name=data.bin", { as = "ann", headers = {}, ...init } = {}) =>
    fetch(`${served.server.url}/a2a-files?${query}`, {
      method: "POST",
      body,
      duplex: "half",
      headers: { ...bearer(as.padEnd(32, "x")), ...headers },
      ...init,
    });
  return {
    ...served,
    store,
    post,
    upload: async (...args) => (await post(...args)).json(),
    /** The number of rows and of blobs. */
    kept: async () => [(await rowsIn(store, "SELECT id FROM files")).length, (await blobsIn(store)).length],
  };
}
