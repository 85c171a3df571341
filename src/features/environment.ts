import type { Environment } from "../engine/environment.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import type { OutboundGuard } from "../net/outbound/guard.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import type { Alarms } from "./alarms.ts";
import type { Files } from "./files/files.ts";
import type { Links } from "./links.ts";

/** The engine's environment, plus what features and the service need. */
export interface FeatureEnvironment extends Environment {
  store: Store;
  vault: Vault;
  guard: OutboundGuard;
  links: Links;
  files: Files;
  alarms: Alarms;
  /** The server's own address, for a caller who reached it at `requestOrigin`. */
  siteUrl: (requestOrigin?: string) => string;
  /** For `errand eval`, which sends a case's corrections at this point. `call` counts the calls of `task.messages()`. */
  beforeMessages?: (task: TaskRecord, call: number) => Promise<void>;
  /** Its address by its settings alone. `undefined` on a wildcard host with no public URL. */
  ownUrl: () => string | undefined;
}
