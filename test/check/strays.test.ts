import { expect, test } from "vitest";
import { ANSWERING, FAILING, serveStray } from "../client/support/strays.ts";
import { check, rulesOf } from "./support.ts";

const FLAGGED = Object.entries({ ...ANSWERING, ...FAILING }).filter(([, { flagged }]) => flagged);

test.each(FLAGGED)("an agent that %s is flagged, though the client understands it", async (_, stray) => {
  const { url } = await serveStray(stray);
  expect(rulesOf(await check(url, { send: "When?" }))).toContain(stray.flagged);
});
