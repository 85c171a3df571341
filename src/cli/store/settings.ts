import { DEFAULT_LIMITS, type Limits } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import { storeFromEnvironment } from "../../server/environment.ts";
import { DEFAULT_STORE, mergeOptions, optionsSchema } from "../../server/options-schema.ts";
import type { Blobs } from "../../store/files/blobs.ts";
import { openBlobs } from "../../store/files/open-blobs.ts";
import type { KeySetting } from "../../store/store-keys.ts";
import { loadEnvFile } from "../env-file.ts";

export interface StoreFlags {
  store?: string;
  files?: string;
  config?: string;
  envFile?: string;
}

/** The store and its keys, found as a server with the same flags would find them. */
export async function storeSettings(
  flags: StoreFlags,
): Promise<{ location: string; blobs?: Blobs; setting: KeySetting; limits: Limits }> {
  await loadEnvFile(flags.envFile);
  const { config, store: named } = flags;
  const fromFile = config === undefined ? {} : await (await import("../config-file.ts")).readConfigFile(config);
  const { store, files, encryptionKey, limits } = mergeOptions(fromFile, storeFromEnvironment(process.env), {
    store: named,
    files: flags.files,
  });
  const checked = option.parse(optionsSchema, { store, files, encryptionKey, limits }, "The store's configuration");
  return {
    location: checked.store ?? DEFAULT_STORE,
    blobs: await openBlobs(checked.files),
    setting: checked.encryptionKey,
    limits: checked.limits ?? DEFAULT_LIMITS,
  };
}
