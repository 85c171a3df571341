import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileAgent, mirror, sha256 } from "../../client/support/file-agent.ts";
import { tempDir } from "../../support/process.ts";
import { serveForTest } from "../../support/server.ts";
import { onTerminal, run } from "./command.ts";

const BYTES = randomBytes(600_000);
const HASH = sha256(BYTES);
const PARTIAL = `.errand-${HASH}.part`;

/** The hash of each file in a folder. */
const hashesIn = (dir) =>
  Object.fromEntries(readdirSync(dir).map((name) => [name, sha256(readFileSync(join(dir, name)))]));

test("large files go up from disk and from stdin, and are saved", async () => {
  const { url } = await serveForTest(mirror);
  const [cwd, large, piped] = [tempDir(), randomBytes(5_000_000), randomBytes(6_000_000)];
  writeFileSync(join(cwd, "large.bin"), large);
  writeFileSync(join(cwd, "small.bin"), BYTES);
  const files = ["large.bin", "small.bin", "-"].flatMap((file) => ["--file", file]);
  const { code, stdout } = await run(["send", url, ...files, "--save", "out"], { cwd, input: piped });
  expect([code, stdout.trim()]).toEqual([0, "uploaded inline uploaded"]);
  expect(hashesIn(join(cwd, "out"))).toMatchObject({
    "large.bin": sha256(large),
    "small.bin": HASH,
    "unnamed.bin": sha256(piped),
  });
});

test("a stored file is listed with its size, and not with its link", async () => {
  const { stderr } = await run(["send", (await fileAgent(BYTES)).url, "Go"]);
  expect(stderr).toMatch(/File "film.bin": application\/octet-stream, 600000 bytes\nTo save the files:/);
  expect(stderr).not.toContain("signature");
});

test("a terminal shows the progress of an upload", async (context) => {
  const agent = await fileAgent(BYTES, { onUpload: () => true });
  const path = join(tempDir(), "scan.bin");
  writeFileSync(path, BYTES);
  await onTerminal(context, ["send", agent.url, "--file", path]).shows(/uploading █{20} 100% 0.6\/0.6 MB scan.bin/);
});

test("a cut download continues with a new link, and replaces no file", async () => {
  const agent = await fileAgent(BYTES, {
    onDownload({ nth, cutAt }) {
      agent.expire();
      return nth < 3 && cutAt(nth * 200_000);
    },
  });
  const dir = tempDir();
  writeFileSync(join(dir, "film.bin"), "mine");
  expect((await run(["send", agent.url, "Go", "--save", dir])).code).toBe(0);
  expect(hashesIn(dir)).toEqual({ "film.bin": sha256("mine"), "film-2.bin": HASH });
  expect(agent.downloads.at(-1).from).toBeGreaterThan(0);
});

test("another run continues what one has left", async () => {
  let isBroken = true;
  const onDownload = ({ nth, cutAt, response }) =>
    isBroken && (nth === 1 ? cutAt(400_000) : response.writeHead(500).end());
  const agent = await fileAgent(BYTES, { onDownload });
  const dir = tempDir();
  const save = () => run(["task", "get", agent.url, "t1", "--save", dir]);
  expect((await save()).code).not.toBe(0);
  expect(readdirSync(dir)).toEqual([PARTIAL]);
  const kept = readFileSync(join(dir, PARTIAL)).length;
  isBroken = false;
  expect((await save()).code).toBe(0);
  expect(hashesIn(dir)).toEqual({ "film.bin": HASH });
  expect(agent.downloads.at(-1).from).toBe(kept);
});

test("a wrong partial file is downloaded again", async () => {
  const agent = await fileAgent(BYTES);
  const dir = tempDir();
  writeFileSync(join(dir, PARTIAL), "wrong");
  expect((await run(["send", agent.url, "Go", "--save", dir])).code).toBe(0);
  expect(hashesIn(dir)).toEqual({ "film.bin": HASH });
  expect(agent.downloads.map(({ from }) => from)).toEqual([5, 0]);
});

test("a wrong hash leaves nothing", async () => {
  const agent = await fileAgent(BYTES, { onDownload: ({ start }) => start().end(randomBytes(BYTES.length)) });
  const dir = tempDir();
  const { code, stderr } = await run(["send", agent.url, "Go", "--save", dir]);
  expect(code).not.toBe(0);
  expect(stderr).toMatch(/"film.bin" does not have the size and SHA-256/);
  expect(readdirSync(dir)).toEqual([]);
});
