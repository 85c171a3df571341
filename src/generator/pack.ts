import { exec } from "node:child_process";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ErrandError } from "../protocol/errors.ts";
import type { Manifest } from "./manifest.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The running copy of Errand as a tarball, since there is no registry to get it from. */
export async function packOwnPackage(): Promise<{ manifest: Manifest; filename: string; bytes: Buffer }> {
  const manifest: Manifest & { files: string[] } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  const cwd = await mkdtemp(join(tmpdir(), "errand-pack-"));
  try {
    // Copy whole folders. npm then packs only what `files` lists, so a store or a key that was left in them stays out.
    const folders = new Set(manifest.files.map((pattern) => pattern.replace(/\/.*/, "")));
    const filter = (path: string): boolean => !/^\.|^node_modules$/.test(basename(path));
    for (const name of [...folders, "LICENSE", "README.md"]) {
      await cp(join(ROOT, name), join(cwd, name), { recursive: true, filter }).catch((error: NodeJS.ErrnoException) => {
        // Container images often strip the docs from what is installed.
        if (error.code !== "ENOENT" || name === "dist") throw error;
      });
    }
    // Some npm versions run `prepare` even with --ignore-scripts, and an installed copy has nothing to build from.
    await writeFile(join(cwd, "package.json"), JSON.stringify({ ...manifest, scripts: undefined }, undefined, 2));
    await promisify(exec)("npm pack --offline --loglevel=error --pack-destination .", { cwd });
    const filename = `${manifest.name}-${manifest.version}.tgz`;
    return { manifest, filename, bytes: await readFile(join(cwd, filename)) };
  } catch (cause) {
    const why = (cause as Error).message.trim();
    throw new ErrandError("CANNOT_CREATE", `Cannot pack Errand for the project, which needs npm: ${why}`, { cause });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
