import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { llmMarkdown } from "../../openapi/llm.ts";
import type { Spec } from "../../openapi/model.ts";
import { docsSite } from "../../openapi/site.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { page } from "../card/text.ts";
import { EXIT } from "../exit-codes.ts";
import { print } from "../stdout.ts";
import type { PublishFlags } from "./flags.ts";
import { distinct, findingLine, loadSpec } from "./load.ts";

export async function docs(file: string, { out = "site", only }: PublishFlags): Promise<number> {
  const spec = await loadToPublish(file, only);
  const isFile = /\.html?$/i.test(out);
  const index = isFile ? out : join(out, "index.html");
  const site = docsSite(spec);
  try {
    await mkdir(dirname(index), { recursive: true });
    await writeFile(index, site);
    if (!isFile) await writeFile(join(out, "llms.txt"), llmMarkdown(spec));
  } catch (cause) {
    throw new ErrandError("INVALID_OPTIONS", `Cannot write to ${out} (--out): ${(cause as Error).message}.`, { cause });
  }
  print(page([`Wrote ${index}`]));
  return EXIT.ok;
}

export async function llm(file: string, { only }: PublishFlags): Promise<number> {
  print(llmMarkdown(await loadToPublish(file, only)));
  return EXIT.ok;
}

/** Prints the errors but does not fail, because an invalid operation is still published as far as possible. */
async function loadToPublish(file: string, only: string[] | undefined): Promise<Spec> {
  const spec = await loadSpec(file, only);
  const reported = distinct(spec.findings).filter(
    ({ severity, rule }) => severity === "error" || rule === "credential",
  );
  process.stderr.write(page(reported.map((finding) => findingLine(file, finding))));
  return spec;
}
