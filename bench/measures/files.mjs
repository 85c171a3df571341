import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { devNull } from "node:os";
import { promisify } from "node:util";
import { connect } from "../../dist/index.js";
import { unexpected } from "../calls.mjs";
import { withPostgres } from "../database.mjs";
import { withNginx } from "../nginx.mjs";
import { atLeast, figure, under } from "../report.mjs";
import { scratchFolder } from "../scratch.mjs";
import { withServer } from "../server-process.mjs";
import { median } from "../statistics.mjs";

const CHUNK_BYTES = 1e6;

const peakMb = ({ pid }) => (/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] * 1024) / 1e6;

/** Resolves to MB a second. */
async function curl(url, size) {
  const flags = ["--silent", "--noproxy", "*", "--output", devNull, "--write-out", "%{size_download} %{time_total}"];
  const [bytes, seconds] = (await promisify(execFile)("curl", [...flags, url])).stdout.split(" ").map(Number);
  if (bytes !== size) throw unexpected(`${size} bytes`, bytes);
  return bytes / seconds / 1e6;
}

/** The file goes up, through a child on another server, and back down. Resolves to its part and the row's figures. */
async function roundTrip(parent, child, size) {
  const [up, down, block] = [createHash("sha256"), createHash("sha256"), randomBytes(CHUNK_BYTES)];
  async function* stream() {
    for (let sent = 0; sent < size; sent += CHUNK_BYTES) {
      const chunk = Buffer.from(block);
      chunk.writeDoubleBE(sent);
      up.update(chunk);
      yield chunk;
    }
  }
  const client = await connect(parent.url);
  const start = performance.now();
  const uploaded = await client.upload({ size, stream }, { filename: "big.bin" });
  const uploadMs = performance.now() - start;
  const [part] = (await client.send(uploaded)).files;
  const delegationMs = performance.now() - start - uploadMs;
  for await (const chunk of (await client.open(part)).stream) down.update(chunk);
  await client.close();
  const [wanted, found] = [up.digest("hex"), down.digest("hex")];
  if (found !== wanted) throw unexpected(wanted, found);
  const download = await curl(part.url, size);
  return { part, upload: size / uploadMs / 1e3, delegationMs, download, peak: Math.max(peakMb(parent), peakMb(child)) };
}

function onServers(envs, use) {
  const withChild = (child) => withServer("files", (parent) => use(parent, child), { ...envs[0], CHILD: child.url });
  return withServer("files", withChild, envs[1]);
}

export async function measure({ size, rounds, memoryUnder, besideNginx }) {
  const results = [];
  const speeds = { errand: [], nginx: [] };
  const folder = scratchFolder();
  await onServers([{ ERRAND_FILES: folder.path }, {}], async (parent, child) => {
    const trip = await roundTrip(parent, child, size);
    const { url } = trip.part;
    await withNginx(folder.path, async (nginx) => {
      for (let round = 0; round < rounds; round++) {
        speeds.nginx.push(await curl(`${nginx}/${new URL(url).pathname.split("/").at(-1)}`, size));
        speeds.errand.push(await curl(url, size));
      }
    });
    results.push(["A folder", { ...trip, download: median(speeds.errand), peak: Math.max(trip.peak, peakMb(parent)) }]);
  }).finally(folder.remove);
  await withPostgres(async (database) => {
    const envs = ["parent", "child"].map((schema) => ({ ERRAND_STORE: `${database.url}?schema=${schema}` }));
    results.push(["PostgreSQL", await onServers(envs, (parent, child) => roundTrip(parent, child, size))]);
  });
  if (process.env.BENCH_S3) {
    const aws = Object.entries(process.env).filter(([name]) => name.startsWith("AWS_"));
    const env = { ...Object.fromEntries(aws), ERRAND_FILES: process.env.BENCH_S3 };
    results.push(["S3", await onServers([env, env], (parent, child) => roundTrip(parent, child, size))]);
  }
  return {
    title: "Files",
    method: [
      `A file of ${figure(size / 1e6)} MB is uploaded to a parent, copied by a child on another server, and downloaded.`,
      `The peak is the larger of the two servers'. nginx serves the same file at ${figure(median(speeds.nginx))} MB/s.`,
    ],
    rows: [
      ["File store", "Upload MB/s", "Delegation s", "Download MB/s", "Peak resident MB"],
      ...results.map(([name, { upload, delegationMs, download, peak }]) => [
        name,
        figure(upload),
        figure(delegationMs / 1000, 1),
        figure(download),
        figure(peak),
      ]),
    ],
    targets: [
      under(
        "A server that passes files on stays under # MB",
        memoryUnder,
        Math.max(...results.map(([, { peak }]) => peak)),
      ),
      atLeast(
        "A file is served from a folder at # of nginx's speed",
        besideNginx,
        median(speeds.errand) / median(speeds.nginx),
      ),
    ],
  };
}
