import { expect, onTestFinished, test, vi } from "vitest";
import { Suspects } from "./suspects.ts";

/** Each suspect runs until its `clear` is called. */
function search(crashCounts, ranMs = 0) {
  const suspects = new Suspects();
  const started = [];
  const outlived = [];
  for (const [name, crashes] of Object.entries(crashCounts)) {
    suspects.add({
      task: { crashes, lastCrash: { ranMs } },
      run: (alone) => new Promise((clear) => started.push({ name, alone, clear })),
      outlived: async () => outlived.push(name),
    });
  }
  const nextRound = async () => {
    await vi.waitFor(() => expect(started).not.toEqual([]));
    return started.splice(0);
  };
  return { suspects, nextRound, started, outlived };
}

test("those with the most crashes run half at a time, and the rest then run at once", async () => {
  const { nextRound } = search({ a: 5, b: 5, c: 5, d: 5, e: 4, f: 3, g: 3 });
  const rounds = [];
  while (rounds.length < 4) {
    const round = await nextRound();
    rounds.push(round.map(({ name, alone }) => (alone ? `${name} alone` : name)).join());
    for (const { clear } of round) clear();
  }
  expect(rounds).toEqual(["a,b", "c alone", "d alone", "e,f,g"]);
});

test("a round lasts twice as long as the last run, and whoever joins a long step is not alone", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const { nextRound, started, outlived } = search({ a: 3, b: 3 }, 32_000);
  expect(await nextRound()).toMatchObject([{ name: "a", alone: true }]);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(started).toEqual([]);
  await vi.advanceTimersByTimeAsync(5000);
  expect([await nextRound(), outlived]).toMatchObject([[{ name: "b", alone: false }], ["a"]]);
});

test("once a task is blamed, those that crashed beside it run at once, also in the middle of a round", async () => {
  const { suspects, nextRound } = search({ a: 4, b: 4, c: 4, d: 4, e: 3 });
  expect(await nextRound()).toMatchObject([{ name: "a" }, { name: "b" }]);
  suspects.blamed({ crashes: 7 });
  expect(await nextRound()).toMatchObject([{ name: "c" }, { name: "d" }, { name: "e" }]);
});

test("those with as many crashes as the blamed task are still searched", async () => {
  const { suspects, nextRound } = search({ a: 5, b: 5, c: 3 });
  suspects.blamed({ crashes: 5 });
  expect(await nextRound()).toMatchObject([{ name: "a", alone: true }]);
});
