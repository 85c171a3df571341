import { startPostgres } from "../../scripts/postgres.mjs";

export default async function setup({ provide }) {
  const own = process.env.TEST_DATABASE_URL ? undefined : await startPostgres({ fsync: "off" });
  provide("databaseUrl", own?.url ?? process.env.TEST_DATABASE_URL);
  return () => own?.remove();
}
