import pg from "pg";
import { migrateQueues } from "../../src/scheduler/queues.ts";
import { readAddress } from "../../src/store/postgres/address.ts";

/** Makes the schema of the queues, and leaves the store's own as it is. */
export async function withQueues(url) {
  const address = readAddress(url);
  const client = new pg.Client(address.config);
  await client.connect();
  await migrateQueues({ address, alone: (work) => work(client) }).finally(() => client.end());
}
