import { echoAfterSteps, runWorkflow } from "./calls.mjs";
import { withRestate } from "./restate.mjs";
import { withServer } from "./server-process.mjs";

export const ERRAND = { name: "Errand, SQLite", server: "errand" };
export const SDK_IN_MEMORY = { name: "Official SDK, in memory", server: "sdk" };
export const SDK_ON_SQLITE = { name: "Official SDK, SQLite", server: "sdk", env: { SDK_STORE: "tasks.db" } };
export const BARE = { name: "Bare node:http", server: "bare" };
export const RESTATE = {
  name: "Restate",
  start: (use) => withRestate((server) => use({ ...server, call: runWorkflow })),
};

export const errandOn = (database) => ({
  name: "Errand, PostgreSQL",
  start: (use) => withServer("errand", (server) => use({ ...server, database }), { ERRAND_STORE: database.url }),
});

export const dbosOn = (database) => ({
  name: "DBOS",
  start: (use) =>
    withServer("dbos", (server) => use({ ...server, database, call: runWorkflow }), { DATABASE_URL: database.url }),
});

/** The call that runs one task of `steps` steps on a server. It is A2A unless the server has a `call` of its own. */
export function taskOn({ call = echoAfterSteps }, steps) {
  return (connection) => call(connection, steps);
}
