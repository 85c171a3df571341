/** A real S3 server, SeaweedFS, on loopback. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import {
  CreateBucketCommand,
  ListMultipartUploadsCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { hasProgram, requires } from "./requires.ts";

const WEED = process.env.TEST_WEED ?? "weed";
export const BUCKET = "errand";
export const CREDENTIALS = { accessKeyId: "test-access-key", secretAccessKey: "test-secret-key" };

export function requiresS3(context) {
  const install = "Install it from conda-forge (seaweedfs), and name its program weed in TEST_WEED.";
  requires(context, { name: "SeaweedFS", present: hasProgram(WEED), install });
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export async function startS3() {
  const dir = mkdtempSync(join(tmpdir(), "errand-s3-"));
  const credentials = [{ accessKey: CREDENTIALS.accessKeyId, secretKey: CREDENTIALS.secretAccessKey }];
  const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  writeFileSync(join(dir, "s3.json"), JSON.stringify({ identities }));
  const ports = await freePorts(8);
  const portFlags = ["s3", "master", "volume", "filer"].flatMap((part, at) => [
    `-${part}.port=${ports[at]}`,
    `-${part}.port.grpc=${ports[at + 4]}`,
  ]);
  const flags = `-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.electionTimeout=1s -volume.max=100
    -master.volumeSizeLimitMB=1000 -volume.minFreeSpace=0 -s3 -s3.port.iceberg=0 -s3.config=s3.json -dir=.`;
  const child = spawn(WEED, ["server", ...flags.split(/\s+/), ...portFlags], { cwd: dir, stdio: "ignore" });
  const exited = once(child, "close");
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const client = new S3Client({ endpoint, region: "us-east-1", forcePathStyle: true, credentials: CREDENTIALS });
  const untilItWorks = async (command) => {
    while (!(await client.send(command).catch(() => undefined))) {
      if (child.exitCode !== null) throw new Error(`SeaweedFS ended with ${child.exitCode}.`);
      await delay(200);
    }
  };
  await untilItWorks(new CreateBucketCommand({ Bucket: BUCKET }));
  await untilItWorks(new PutObjectCommand({ Bucket: BUCKET, Key: "ready", Body: "x".repeat(10_000) }));
  return {
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    /** The names of the objects and of the unfinished uploads. */
    async list(prefix) {
      const under = { Bucket: BUCKET, Prefix: `${prefix}/` };
      const { Contents = [] } = await client.send(new ListObjectsV2Command(under));
      const { Uploads = [] } = await client.send(new ListMultipartUploadsCommand(under));
      return [...Contents, ...Uploads].map(({ Key }) => Key.slice(prefix.length + 1)).sort();
    },
    async stop() {
      client.destroy();
      child.kill("SIGKILL");
      await exited;
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
