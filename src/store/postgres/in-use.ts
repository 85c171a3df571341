import { ErrandError } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import { readAddress } from "./address.ts";
import { Connections } from "./connections.ts";
import { connectedReplicas } from "./migrations.ts";

/** Throws if a replica is connected. For commands that need exclusive access, which SQLite's lock gives by itself. */
export async function refuseIfServed(url: string, log: Logger): Promise<void> {
  const db = new Connections(readAddress(url), log);
  const { name, schema } = db.address;
  try {
    await db.opened;
    if ((await db.alone((client) => connectedReplicas(client, schema))).length === 0) return;
    const fix = "Stop every replica first. One that runs has a key that opens these secrets, so look for it there.";
    throw new ErrandError("STORE_IN_USE", `The schema ${schema} of ${name} is being served. ${fix}`);
  } finally {
    await db.close();
  }
}
