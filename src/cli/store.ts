import { Command } from "commander";
import { envFileOption } from "./env-file.ts";
import type { StoreFlags } from "./store/settings.ts";

const DROP_AFTER = `
Stop the servers first, and set the keys that you still have. It prints each webhook, credential and signing key that none
of them opens. Tasks and their results are kept.

Example:
  errand store drop-secrets --yes`;

export function storeCommand(): Command {
  const backup = new Command("backup")
    .description("Copy a SQLite store and its files, also while it is served")
    .argument("<file>", "where the copy goes")
    .option("--store <file>", "the store (ERRAND_STORE; default .errand/errand.db)")
    .addHelpText("after", "\nExample:\n  errand store backup backups/monday.db")
    .action(async (file: string, flags: StoreFlags) => (await import("./store/backup.ts")).backUpStore(file, flags));
  const copy = new Command("copy")
    .description("Move a SQLite store that is not being served to PostgreSQL")
    .argument("<from>", "the SQLite file, which keeps all that it has")
    .argument("<to>", "a postgres:// URL; the password can be in PGPASSWORD")
    .addHelpText("after", "\nExample:\n  errand store copy .errand/errand.db postgres://errand@db.example.com/errand")
    .action(async (from: string, to: string, flags: StoreFlags) =>
      (await import("./store/copy.ts")).copyStore(from, to, flags),
    );
  const drop = new Command("drop-secrets")
    .description("After a key is lost, delete the secrets that cannot be read, and keep the tasks")
    .option("--store <location>", "SQLite file or postgres:// URL (ERRAND_STORE; default .errand/errand.db)")
    .option("--yes", "delete them; without it they are only listed")
    .addHelpText("after", DROP_AFTER)
    .action(async ({ yes = false, ...flags }: StoreFlags & { yes?: boolean }) => {
      process.exitCode = await (await import("./store/drop-secrets.ts")).dropSecrets(flags, yes);
    });
  const check = new Command("check")
    .description("List the rows that cannot be read, also while the store is served")
    .option("--store <location>", "SQLite file or postgres:// URL (ERRAND_STORE; default .errand/errand.db)")
    .addHelpText("after", "\nExample:\n  errand store check")
    .action(async (flags: StoreFlags) => {
      process.exitCode = await (await import("./store/check.ts")).checkStore(flags);
    });
  const store = new Command("store").description("Back a store up, check it, move it, or recover it from a lost key");
  for (const command of [backup, check, copy, drop]) {
    if (command !== drop)
      command.option(
        "--files <location>",
        "folder or s3://bucket/prefix for files (ERRAND_FILES; default: with the store)",
      );
    command.option("--config <file>", "the server's settings, for its store and its encryptionKey");
    store.addCommand(command.addOption(envFileOption()));
  }
  return store;
}
