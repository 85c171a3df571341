import { lstat, mkdir, writeFile } from "node:fs/promises";
import { dirname, parse } from "node:path";
import { generateServer } from "../../generator/generate.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { shellWord } from "../calling/shell.ts";
import type { GenerateFlags } from "./flags.ts";

/** Writes the zip, and resolves to instructions for the user. */
export async function writeArchive({ out, force, card, ...options }: GenerateFlags): Promise<string> {
  await checkTarget(out, force);
  const bytes = await generateServer({ ...options, card: card === undefined ? undefined : await findCard(card) });
  try {
    await mkdir(dirname(out), { recursive: true });
    await writeFile(out, bytes, { flag: force ? "w" : "wx" });
  } catch (cause) {
    throw new ErrandError("CANNOT_CREATE", `Cannot write the archive: ${(cause as Error).message}.`, { cause });
  }
  const { name, ext } = parse(out);
  const [archive, folder] = [out, ext ? name : `${name}-project`].map((path) => shellWord(path.replace(/^-/, "./-")));
  const steps = [`unzip ${archive} -d ${folder}`, `cd ${folder}`, "npm install"].map((step) => `  ${step}`);
  return [`Wrote ${archive}. To use it:`, "", ...steps, "", "Its README.md says how to start it."].join("\n");
}

async function checkTarget(out: string, force = false): Promise<void> {
  const refuse = (message: string): never => {
    throw invalidOptions(message);
  };
  const found = await lstat(out).catch(() => undefined);
  if (/^$|[\\/]$/.test(out) || found?.isDirectory()) refuse("--out must name a file, such as server.zip.");
  if (found && !force)
    refuse(`${quote(out)} exists already. Name another file with --out, or add --force to replace it.`);
}

async function findCard(target: string): Promise<unknown> {
  const { discover } = await import("../../client/discovery/discovery.ts");
  const { nodePlatform } = await import("../../client/node/platform.ts");
  const { json, network } = await discover(nodePlatform, target, {});
  await network.close();
  return json;
}
