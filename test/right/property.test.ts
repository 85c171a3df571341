/**
 * Generated agents go through pauses, kills, resumes and code changes, and the outside world checks what they did.
 * SEED picks other cases, and RUNS says how many. With TALLY=1 it prints what they reached.
 */
import fc from "fast-check";
import { expect, test } from "vitest";
import { ON_POSTGRES } from "../support/stores.ts";
import { cases } from "./property/cases.ts";
import { play } from "./property/play.ts";

const SEED = Number(process.env.SEED ?? 2030);
const RUNS = Number(process.env.RUNS ?? (ON_POSTGRES ? 60 : 400));
/** A case that hangs is slow to fail, and so are its smaller versions. After this long the smallest so far will do. */
const SHRINK_MS = 20_000;

const AIMS = [
  "payments",
  "fallbacks",
  "credentials",
  "keys used again",
  "kills at work",
  "shutdowns at work",
  "resumes by the caller",
  "resumes by the operator",
  "resumes by both",
  "resumed children",
  "grandchildren",
  "completed after a resume",
  "completed on other code",
  "completed with outside awaits",
  "early events",
  "late events",
  "repeated events",
  "events in a successor",
  "early corrections",
  "repeated corrections",
  "corrections reported unread",
  "answers by link",
  "limited attempts",
  "fresh sides of a patch",
];
/** These take more cases than PostgreSQL gets by default. */
const RARE_AIMS = [
  "resumes of an earlier task",
  "resumed grandchildren",
  "held on other code",
  "held for outside awaits",
  "releases",
  "events for a failed task",
  "corrections in a successor",
  "links refused",
  "waits for a rate",
  "old sides of a patch",
  "runs on an older version",
];

test("a task is right or held, whatever happens to it", { timeout: 300_000 + RUNS * 2000 }, async () => {
  const tally = {};
  const count = (what) => {
    tally[what] = (tally[what] ?? 0) + 1;
  };
  let shrinkUntil = Infinity;
  const property = fc.asyncProperty(cases, async (one) => {
    if (performance.now() > shrinkUntil) return;
    await play(one, count).catch((error) => {
      shrinkUntil = Math.min(shrinkUntil, performance.now() + SHRINK_MS);
      throw error;
    });
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS, includeErrorInReport: true });

  // The cases must reach what they are meant to. What a move meets depends on the store's pace, so it may take more.
  const missed = () => [...AIMS, ...(ON_POSTGRES ? [] : RARE_AIMS)].filter((aim) => !tally[aim]);
  for (let more = 1; more <= 100 && missed().length > 0; more++)
    await fc.assert(property, { seed: SEED + more, numRuns: 5, includeErrorInReport: true });
  if (process.env.TALLY) console.log(tally);
  expect(missed()).toEqual([]);
});
