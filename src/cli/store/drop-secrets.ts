import { printable } from "../../protocol/printable.ts";
import { isPostgresUrl, refuseOtherUrl } from "../../store/location.ts";
import { mustExist } from "../../store/sqlite/files.ts";
import { SqliteDatabase } from "../../store/sqlite/sqlite-database.ts";
import { Store } from "../../store/store.ts";
import { checkKeySetting, StoreKeys } from "../../store/store-keys.ts";
import { createLogger } from "../../telemetry/logger.ts";
import { EXIT } from "../exit-codes.ts";
import { deleteSecrets, kindOf, unreadableSecrets } from "./lost-secrets.ts";
import { type StoreFlags, storeSettings } from "./settings.ts";

const EFFECTS = {
  webhook: "A task's webhooks are deleted with their undelivered notifications. Its caller can register them again.",
  credential: "A task asks its caller again for a credential that was dropped, when it next wakes.",
  "signing key": "The server makes new signing keys. Give them to anyone who has pinned the old ones.",
};

/** Resolves to the exit code. */
export async function dropSecrets(flags: StoreFlags, confirmed: boolean): Promise<number> {
  const { location, setting } = await storeSettings(flags);
  checkKeySetting(location, setting);
  const store = await openStore(location);
  const kinds = new Set<keyof typeof EFFECTS>();
  let count = 0;
  try {
    for await (const batch of unreadableSecrets(store, await new StoreKeys(location, setting).find())) {
      if (confirmed) await deleteSecrets(store, batch);
      for (const secret of batch) {
        console.log(`${kindOf(secret).padEnd(11)}  ${printable(secret.taskId || secret.name)}`);
        kinds.add(kindOf(secret));
      }
      count += batch.length;
    }
  } finally {
    await store.close();
  }
  if (count === 0) {
    console.error("Every secret can be read, so there is nothing to drop.");
    return EXIT.ok;
  }
  for (const kind of kinds) console.error(EFFECTS[kind]);
  console.error(
    confirmed
      ? `Secrets dropped: ${count}. Every task is kept.`
      : `Secrets that cannot be read: ${count}. Nothing was changed. If their key is lost for good, add --yes.`,
  );
  return confirmed ? EXIT.ok : EXIT.error;
}

async function openStore(location: string): Promise<Store> {
  const log = createLogger("warn");
  if (isPostgresUrl(location)) {
    await (await import("../../store/postgres/in-use.ts")).refuseIfServed(location, log);
    const { PostgresDatabase } = await import("../../store/postgres/postgres-database.ts");
    return new Store(new PostgresDatabase(location, log));
  }
  refuseOtherUrl(location);
  mustExist(location);
  return new Store(new SqliteDatabase(location, log));
}
