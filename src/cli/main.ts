#!/usr/bin/env node
import { CommanderError } from "commander";
import { ErrandError } from "../protocol/errors.ts";
import { printable } from "../protocol/printable.ts";
import { EXIT, exitCodeOfError } from "./exit-codes.ts";
import { createProgram } from "./program.ts";

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? EXIT.ok : EXIT.usage);
  if (!(error instanceof ErrandError)) throw error;
  console.error(`error: ${printable(error.message)}`);
  process.exit(exitCodeOfError(error));
}
