/** The key of a SQLite store, with no setting unless a test gives one. */
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test, vi } from "vitest";
import { Keyring } from "../../src/store/keyring.ts";
import { SqliteDatabase } from "../../src/store/sqlite/sqlite-database.ts";
import { Store } from "../../src/store/store.ts";
import { Vault } from "../../src/store/vault.ts";
import { errand, ROOT, tempDir } from "../support/process.ts";
import { recordingLog } from "../support/server.ts";
import { everythingIn } from "../support/stores.ts";
import { PLAIN, servingSecrets, withSecrets } from "../trust/secrets.ts";
import { secretOf } from "../trust/support.ts";

const newFile = () => join(tempDir(), "errand.db");
const run = (args, options = {}) => errand(["store", ...args], { cwd: tempDir(), ...options }).exited;
const keyOf = (file) => readFileSync(`${file}.key`, "utf8").trim();

/** Puts a secret's text in pages that are free, as a program without `secure_delete` may have. */
const LEAVE_PLAIN_TEXT = `PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;
  CREATE TABLE old AS SELECT printf('%.*c', 200000, ' ') || 'hook-token' || printf('%.*c', 200000, ' ') AS text;
  DROP TABLE old`;

async function filled(options = {}) {
  const file = newFile();
  const { server, ...made } = await withSecrets(file, options);
  await server.close();
  return { file, ...made };
}

/** Starts on the store, and proves that the credential, the webhook and the signing key are all there. */
async function expectWhole(file, { task, keys }, options = {}) {
  const next = await servingSecrets(file, options);
  expect(await next.keys()).toEqual(keys);
  const config = await next.call("GetTaskPushNotificationConfig", { taskId: task.id, id: "hook" });
  expect(config.token).toBe("private-token");
  expect((await next.send("go", { taskId: task.id })).artifacts[0].parts).toEqual([{ text: "The key fits" }]);
  await next.server.close();
}

function firstRelease() {
  const file = newFile();
  copyFileSync(join(ROOT, "test/formats/1/errand.db"), file);
  return file;
}

describe("the server", () => {
  test("makes a private key beside the store, and keeps no secret in plain text", async () => {
    const file = newFile();
    const made = await withSecrets(file);
    expect(await everythingIn(file)).not.toMatch(PLAIN);
    expect(keyOf(file)).toMatch(/^[\da-f]{64}$/);
    if (process.platform !== "win32") expect(statSync(`${file}.key`).mode & 0o777).toBe(0o600);
    expect(JSON.stringify(made.server.logs)).not.toContain(keyOf(file));
    await made.server.close();
    expect(readdirSync(dirname(file)).filter((name) => name.includes(".key"))).toEqual(["errand.db.key"]);
    await expectWhole(file, made);
  });

  test("encrypts a first-release store, and clears the free pages and the log of earlier plain text", async () => {
    const [source, file] = [firstRelease(), newFile()];
    const other = new DatabaseSync(source);
    other.exec(LEAVE_PLAIN_TEXT);
    // The files as a crash leaves them.
    for (const ending of ["", "-wal"]) copyFileSync(source + ending, file + ending);
    other.close();
    expect(await everythingIn(file)).toMatch(PLAIN);
    await servingSecrets(file);
    expect(await everythingIn(file)).not.toMatch(PLAIN);
  });

  test("finishes that clearing if the last start died after it had encrypted", async () => {
    const file = firstRelease();
    const other = new DatabaseSync(file);
    other.exec(LEAVE_PLAIN_TEXT);
    other.close();
    const store = new Store(new SqliteDatabase(file, recordingLog()));
    await new Vault(store.db, new Keyring(secretOf("key"))).reseal();
    await store.close();
    expect(await everythingIn(file)).toMatch(PLAIN);
    const { server } = await servingSecrets(file, { encryptionKey: secretOf("key") });
    expect(await everythingIn(file)).not.toMatch(PLAIN);
    expect(server.warnings).toEqual([]);
  });

  test.skipIf(process.platform === "win32")("warns of a key file that others can read", async () => {
    const { file } = await filled();
    chmodSync(`${file}.key`, 0o644);
    const { server } = await servingSecrets(file);
    expect(server.warnings).toMatchObject([{ file: `${file}.key`, message: expect.stringContaining("chmod 600") }]);
  });

  test("finds the key through a link to the store", async () => {
    const made = await filled();
    const link = newFile();
    symlinkSync(made.file, link);
    await expectWhole(link, made);
    expect([existsSync(`${made.file}.key`), existsSync(`${link}.key`)]).toEqual([true, false]);
  });

  test("moves the secrets from the file's key to the variable's, and then needs the file no more", async () => {
    const made = await filled();
    vi.stubEnv("ERRAND_ENCRYPTION_KEY", secretOf("key"));
    await (await servingSecrets(made.file)).server.close();
    rmSync(`${made.file}.key`);
    await expectWhole(made.file, made);
    expect(existsSync(`${made.file}.key`)).toBe(false);
  });

  test("changes to a new first line of the key file, however an editor saved it", async () => {
    const made = await filled();
    writeFileSync(`${made.file}.key`, `\uFEFF${secretOf("new")} \r\n\r\n${keyOf(made.file)}`);
    await (await servingSecrets(made.file)).server.close();
    writeFileSync(`${made.file}.key`, secretOf("new"));
    await expectWhole(made.file, made);
  });

  test.each([[""], ["private"], [Buffer.from(`\uFEFF${secretOf("private")}`, "utf16le")]])(
    "refuses the key file %j, and does not replace or repeat it",
    async (content) => {
      const file = newFile();
      writeFileSync(`${file}.key`, content);
      await expect(servingSecrets(file)).rejects.toThrow(/^(?!.*private).*errand\.db\.key.*Restore/);
      expect(readFileSync(`${file}.key`)).toEqual(Buffer.from(content));
    },
  );

  test("makes no new key in the place of a lost one, and names both ways on", async () => {
    const { file } = await filled();
    rmSync(`${file}.key`);
    await expect(servingSecrets(file)).rejects.toThrow(/errand\.db\.key.*errand store drop-secrets/);
    expect(existsSync(`${file}.key`)).toBe(false);
  });

  test("decrypts the store when encryption is turned off", async () => {
    const made = await filled();
    vi.stubEnv("ERRAND_ENCRYPTION_KEY", "off");
    await (await servingSecrets(made.file)).server.close();
    rmSync(`${made.file}.key`);
    expect(await everythingIn(made.file)).toContain("private-token");
    await expectWhole(made.file, made);
    expect(existsSync(`${made.file}.key`)).toBe(false);
  });
});

describe("a backup", () => {
  test("holds neither a plain secret nor the key, and opens with the key that it names", async () => {
    const [file, copy] = [newFile(), newFile()];
    const made = await withSecrets(file);
    const { code, stderr } = await run(["backup", copy, "--store", file]);
    expect(await everythingIn(copy)).not.toMatch(PLAIN);
    expect([code, stderr]).toEqual([0, expect.stringContaining(`${file}.key`)]);
    expect((await everythingIn(copy)) + stderr).not.toContain(keyOf(file));
    expect(readdirSync(dirname(copy))).toEqual(["errand.db"]);
    await expect(servingSecrets(copy)).rejects.toThrow(`${copy}.key`);
    copyFileSync(`${file}.key`, `${copy}.key`);
    await expectWhole(copy, made);
  });

  test("of a first-release store is encrypted too, and leaves that store as it was", async () => {
    const [file, copy] = [firstRelease(), newFile()];
    const before = readFileSync(file);
    const { code, stderr } = await run(["backup", copy, "--store", file]);
    expect(await everythingIn(copy)).not.toMatch(PLAIN);
    expect([code, stderr]).toEqual([0, expect.stringContaining(`${file}.key`)]);
    expect(readFileSync(file).equals(before)).toBe(true);
    expect(readdirSync(dirname(file)).sort()).toEqual(["errand.db", "errand.db.key"]);
    copyFileSync(`${file}.key`, `${copy}.key`);
    const { keys } = JSON.parse(readFileSync(join(ROOT, "test/formats/1/expected.json"), "utf8")).sqlite;
    expect(await (await servingSecrets(copy)).keys()).toEqual(keys);
  });

  test("takes the store and the key from .env, and then makes no key file", async () => {
    const made = await filled({ encryptionKey: false });
    const [cwd, copy] = [tempDir(), newFile()];
    writeFileSync(join(cwd, ".env"), `ERRAND_STORE=${made.file}\nERRAND_ENCRYPTION_KEY=${secretOf("key")}\n`);
    expect(await run(["backup", copy], { cwd })).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("ERRAND_ENCRYPTION_KEY"),
    });
    expect(await everythingIn(copy)).not.toMatch(PLAIN);
    expect(existsSync(`${made.file}.key`)).toBe(false);
    await expectWhole(copy, made, { encryptionKey: secretOf("key") });
  });

  test("is plain only where encryption is off, and says so", async () => {
    const [file, copy] = [firstRelease(), newFile()];
    const config = join(tempDir(), "errand.yaml");
    writeFileSync(config, `store: ${file}\nencryptionKey: false\n`);
    expect((await run(["backup", copy, "--config", config])).stderr).toContain("plain text");
    expect(await everythingIn(copy)).toContain("hook-token");
  });
});

describe("drop-secrets", () => {
  test("finds the key file, and drops nothing that it opens", async () => {
    const made = await filled();
    const { code, stderr } = await run(["drop-secrets", "--yes", "--store", made.file]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("Every secret can be read")]);
    await expectWhole(made.file, made);
  });

  test("lets a store whose key file is lost start with a new one", async () => {
    const { file, task } = await filled();
    rmSync(`${file}.key`);
    expect((await run(["drop-secrets", "--yes", "--store", file])).code).toBe(0);
    expect((await (await servingSecrets(file)).get(task.id)).status.state).toBe("TASK_STATE_INPUT_REQUIRED");
    expect(keyOf(file)).toHaveLength(64);
  });

  test("drops a damaged secret, and leaves the others under the same key", async () => {
    const { file, task, keys } = await filled();
    const other = new DatabaseSync(file);
    other.exec(`UPDATE secrets SET record = json_set(record, '$.value', 'AAAA') WHERE name_key = '"webhook:hook"'`);
    other.close();
    expect((await run(["drop-secrets", "--yes", "--store", file])).stdout).toBe(`webhook      ${task.id}\n`);
    const next = await servingSecrets(file);
    expect(await next.keys()).toEqual(keys);
    expect((await next.send("go", { taskId: task.id })).artifacts[0].parts).toEqual([{ text: "The key fits" }]);
  });

  test("takes no store that is being served, and makes none", async () => {
    const [served, absent] = [newFile(), newFile()];
    await withSecrets(served);
    expect((await run(["drop-secrets", "--yes", "--store", served])).stderr).toContain("in use");
    expect((await run(["drop-secrets", "--yes", "--store", absent])).stderr).toContain("There is no store at");
    expect(readdirSync(dirname(absent))).toEqual([]);
  });
});
