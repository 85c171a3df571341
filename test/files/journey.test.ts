/** A file goes up, through a child on another server and back down, with kills. TEST_FILE_MB sets its size. */
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { serveProcess, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { BUCKET, CREDENTIALS, freePorts, requiresS3, startS3 } from "../support/s3.ts";
import { newLocation, ON_POSTGRES, rowsIn } from "../support/stores.ts";
import { BYTES, blobsIn, fileOf, MIB, refusal } from "./support.ts";

const AGENT = join(import.meta.dirname, "agents/courier.mjs");
const MEGABYTES = Number(process.env.TEST_FILE_MB ?? 24);
const PATIENT = { timeout: 60_000 + MEGABYTES * 300, interval: 50 };

let s3;
afterAll(async () => (await s3)?.stop());

function s3For(context) {
  requiresS3(context);
  s3 ??= startS3();
  return s3;
}

/** A server that can be killed and started again on its port. */
async function node(bucket, env = {}) {
  const [dir, store, [port], prefix] = [
    tempDir(),
    newLocation({ lasts: true }),
    await freePorts(1),
    randomBytes(4).toString("hex"),
  ];
  const files = bucket && { ...bucket.env, ERRAND_FILES: `s3://${BUCKET}/${prefix}` };
  const args = ["--port", String(port), "--grpc-port", "off", "--store", store];
  const start = () => serveProcess(AGENT, dir, { args, env: { ...files, ...env } });
  let server = await start();
  const blobs = () => (bucket ? bucket.list(prefix) : blobsIn(store));
  return {
    url: server.url,
    dir,
    blobs,
    async restart() {
      await server.kill();
      // On PostgreSQL another replica might be writing, so the sweep would wait two minutes.
      if (ON_POSTGRES) await rowsIn(store, "UPDATE files SET held_until = 0, check_at = 0 WHERE state = 'writing'");
      server = await start();
    },
    async expectOnly(count) {
      await expect.poll(async () => (await blobs()).length, PATIENT).toBe(count);
      await expect.poll(() => rowsIn(store, "SELECT state FROM files")).toEqual(Array(count).fill({ state: "whole" }));
    },
  };
}

async function upload(url, chunks) {
  const sent = request(`${url}/a2a-files?name=big.bin`, { method: "POST" });
  const [[response]] = await Promise.all([once(sent, "response"), pipeline(chunks, sent)]);
  return JSON.parse(Buffer.concat(await response.toArray()));
}

async function journey(bucket) {
  const child = await node(bucket);
  const parent = await node(bucket, { CHILD: child.url });
  let up;
  async function* content(halfway) {
    up = createHash("sha256");
    for (let at = 0; at < MEGABYTES; at++) {
      if (at === MEGABYTES / 2) await halfway?.();
      const chunk = randomBytes(MIB);
      up.update(chunk);
      yield chunk;
    }
  }
  let restarted;
  const kill = async () => {
    await expect.poll(parent.blobs, PATIENT).toHaveLength(1);
    restarted = parent.restart();
    await restarted;
  };
  await expect(upload(parent.url, content(kill))).rejects.toThrow();
  await restarted;
  await parent.expectOnly(0);

  const caller = rpc(parent.url);
  const { id } = await caller.start(await upload(parent.url, content()));
  await expect.poll(() => existsSync(join(child.dir, "halfway")), PATIENT).toBe(true);
  await Promise.all([child.restart(), parent.restart()]);
  await expect.poll(() => caller.state(id), PATIENT).toBe("TASK_STATE_COMPLETED");

  const { url, metadata } = fileOf(await caller.get(id));
  const down = createHash("sha256");
  let size = 0;
  for await (const chunk of (await fetch(url)).body) {
    down.update(chunk);
    size += chunk.length;
    if (size > metadata.size / 3) break;
  }
  await parent.restart();
  for await (const chunk of (await fetch(url, { headers: { range: `bytes=${size}-` } })).body) down.update(chunk);
  const sha256 = up.digest("hex");
  expect([metadata, down.digest("hex")]).toEqual([{ size: MEGABYTES * MIB, sha256 }, sha256]);
  await Promise.all([parent.expectOnly(2), child.expectOnly(2)]);
}

test(`in ${ON_POSTGRES ? "PostgreSQL" : "a folder"}`, { timeout: 3 * PATIENT.timeout }, () => journey());

test.skipIf(ON_POSTGRES)("in S3", { timeout: 3 * PATIENT.timeout }, async (context) => journey(await s3For(context)));

test.skipIf(ON_POSTGRES)("S3's credentials can be a role's, and wrong ones get a clear error", async (context) => {
  const bucket = await s3For(context);
  // A stand-in for the endpoint at which a container gets its role.
  const role = createServer((_, response) => {
    const { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey } = CREDENTIALS;
    response.end(JSON.stringify({ AccessKeyId, SecretAccessKey, Token: "", Expiration: "2999-01-01T00:00:00Z" }));
  });
  await once(role.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => role.close());
  const withRole = await node(bucket, {
    HOME: tempDir(),
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://127.0.0.1:${role.address().port}/`,
  });
  for (const body of [[BYTES], []]) await upload(withRole.url, body);
  await withRole.expectOnly(2);

  const { url } = await node(bucket, { AWS_SECRET_ACCESS_KEY: "wrong" });
  const response = await fetch(`${url}/a2a-files`, { method: "POST", body: "x" });
  expect(await refusal(response)).toEqual([503, expect.stringContaining("file store cannot be used")]);
});
