import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { exitCodeOfError } from "../../src/cli/exit-codes.ts";
import { specCommand } from "../../src/cli/spec.ts";
import { ErrandError } from "../../src/protocol/errors.ts";
import { folder } from "../cli/folder.ts";

/** Runs `errand spec`, one at a time, in a folder that holds these files. A process would compile OpenAPI's schema anew. */
export function folderWith(files) {
  const cwd = folder(files);
  return { spec: (...args) => runIn(cwd, args), read: (name) => readFileSync(join(cwd, name), "utf8") };
}

async function runIn(cwd, args) {
  const [output, home] = [{ stdout: "", stderr: "" }, process.cwd()];
  const spies = Object.keys(output).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      output[name] += text;
      return true;
    }),
  );
  process.chdir(cwd);
  try {
    await specCommand().parseAsync(args, { from: "user" });
    return { code: process.exitCode, ...output };
  } catch (error) {
    if (!(error instanceof ErrandError)) throw error;
    return { code: exitCodeOfError(error), ...output, stderr: output.stderr + error.message };
  } finally {
    process.chdir(home);
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}
