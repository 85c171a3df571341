/** Reads and validates a gateway's file, and the files that it names. */
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { z } from "zod";
import { readTrustedKeys } from "../../card/signing/keys.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import { entryFields } from "../../client/node/registry.ts";
import type { ConnectOptions } from "../../client/options.ts";
import { parseSettings } from "../../client/settings.ts";
import { readOptionFile } from "../../net/documents.ts";
import { quote } from "../../protocol/json.ts";
import { problemsIn } from "./checks.ts";
import { type AgentRules, fileSchema, type GatewayFile } from "./schema.ts";
import type { Problem, Source } from "./source.ts";

export function parseFile(source: Source, env: NodeJS.ProcessEnv): GatewayFile {
  const { data, error } = fileSchema.safeParse(source.content(env) ?? {});
  source.refuse(data ? [...problemsIn(data)] : error.issues.flatMap((issue) => problemsOf(issue)));
  return data as GatewayFile;
}

function problemsOf(issue: z.core.$ZodIssue, above: PropertyKey[] = []): Problem[] {
  const path = [...above, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.slice(issue.message.lastIndexOf("(there are"));
    // Truncate the key: with no space after its colon, it includes the value, which may be a secret.
    return issue.keys.map((key) => ({
      path,
      key,
      message: `has no option ${quote(key.replace(/[:= ].*|(?<=^.{24}).+/s, "…"))} ${known}`,
    }));
  }
  // For a union, report the variant whose errors are nested inside the value, as that is the one that was meant.
  const meant = issue.code === "invalid_union" && issue.errors.find((faults) => faults.some(isInside));
  return meant ? meant.flatMap((fault) => problemsOf(fault, path)) : [{ path, message: issue.message }];
}

function isInside({ path, code }: z.core.$ZodIssue): boolean {
  return path.length > 0 || code === "unrecognized_keys";
}

/** The client options for the agent's upstream. Paths are relative to the file's folder. */
export async function connectOptionsOf(source: Source, id: string, agent: AgentRules): Promise<ConnectOptions> {
  const at = async <Value>(path: string[], read: () => Promise<Value>): Promise<Value> =>
    read().catch((error: Error) => {
      source.refuse([
        { path: ["agents", id, ...path], message: `cannot be used: ${error.message.replace(/\.$/, "")}` },
      ]);
      throw error;
    });
  const beside = (file: string): string => resolve(dirname(source.path), file);
  const options: ConnectOptions = Object.fromEntries(Object.entries(agent).filter(([key]) => key in entryFields));
  const { tls, signedBy, allowPartialSignature: allowPartial } = agent;
  if (tls) {
    const pems = Object.entries(tls).map(async ([key, file]) => [
      key,
      await at(["tls", key], () => readFile(beside(file), "utf8")),
    ]);
    options.tls = Object.fromEntries(await Promise.all(pems));
  }
  if (signedBy !== undefined) {
    const keys = await at(["signedBy"], async () =>
      readTrustedKeys(await readOptionFile(beside(signedBy)), "Its file"),
    );
    options.verifyCard = { jwks: { keys }, allowPartial };
  }
  await at([], async () => (await nodePlatform.openNetwork(parseSettings(options))).close());
  return options;
}
