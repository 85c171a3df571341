import { mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { packOwnPackage } from "../../generator/pack.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { shellWord } from "../calling/shell.ts";
import { projectFiles } from "./files.ts";
import { TEMPLATES, type Template } from "./templates.ts";

/** Writes the project, and resolves to instructions for the user. */
export async function createProject(dir: string, kind: keyof typeof TEMPLATES): Promise<string> {
  const template: Template = TEMPLATES[kind];
  await checkEmpty(dir);
  const { manifest, filename, bytes } = await packOwnPackage();
  const tarball = `vendor/${filename}`;
  const files = { ...projectFiles(basename(resolve(dir)), manifest, tarball, template), [tarball]: bytes };
  try {
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(dir, name)), { recursive: true });
      await writeFile(join(dir, name), content, { flag: "wx" });
    }
  } catch (cause) {
    throw new ErrandError("CANNOT_CREATE", `Cannot write the project: ${(cause as Error).message}.`, { cause });
  }
  const enter = resolve(dir) === process.cwd() ? [] : [`cd ${shellWord(dir.replace(/^-/, "./-"))}`];
  const steps = [
    ...enter,
    "npm install",
    "npm test",
    ...(template.key ? [`cp .env.example .env   # and put your ${template.key} in it`] : []),
    "npm start",
  ].map((step) => `  ${step}`);
  return ["The agent is in agent.ts. To run it:", "", ...steps].join("\n");
}

async function checkEmpty(dir: string): Promise<void> {
  const refuse = (problem: string): never => {
    throw invalidOptions(`${problem}. Name a new folder, or an empty one.`);
  };
  if (dir === "") refuse("The folder's name is empty");
  const [first] = await readdir(dir).catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" ? [] : refuse(`Cannot use ${quote(dir)}: ${error.message}`),
  );
  if (first !== undefined) refuse(`${quote(dir)} is not empty: it holds ${quote(first)}`);
}
