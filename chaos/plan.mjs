/** All that the seed decides: what each task does, how its caller behaves, and the order of the faults. */
import { hash } from "node:crypto";

export const REPLICAS = 3;
/** Of each replica. It is low, so that one caller can easily take every slot. */
export const CONCURRENCY = 40;

const BANK = { concurrency: { key: "bank", max: 3 } };
const MAIL = { rate: { key: "mail", max: 4, per: 1000 } };

/** A number from 0 up to 1 that depends on nothing but its arguments. */
export function chance(...key) {
  return hash("sha256", JSON.stringify(key), "buffer").readUInt32BE() / 2 ** 32;
}

/** A wave is one outage, with its nuisances and the tasks that are sent just before it and during it. */
export function planWaves({ seed, tasks, rounds, kinds, nuisances }) {
  let draws = 0;
  const between = (least, most) => least + Math.floor(chance(seed, draws++) * (most - least + 1));
  const shuffled = (items) =>
    items
      .map((item) => ({ item, rank: chance(seed, draws++) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);

  const waves = Array.from({ length: rounds }).flatMap((_, round) =>
    shuffled(kinds).map((kind) => ({
      kind,
      victims: shuffled([...Array(REPLICAS).keys()]),
      // In every other round the fault lasts long enough for its tasks to pause or end elsewhere.
      linger: round % 2 === 0 ? between(100, 400) : between(4000, 6000),
      nuisances,
      skew: between(-20_000, 20_000),
      scripts: [],
    })),
  );
  for (let n = 0; n < tasks; n++) waves[n % waves.length].scripts.push(planTask(`message-${n}`, between, shuffled));
  return waves;
}

/** The operations of one stage run side by side. */
function planTask(message, between, shuffled) {
  const percent = (share) => between(1, 100) <= share;
  const step = (name) => ({ kind: "step", name, ms: between(200, 1200) });
  const stream = (name) => ({ kind: "artifact", name, ms: between(1000, 2500), chunks: between(8, 16) });
  const limited = (name, length, limit) =>
    Array.from({ length }, (_, n) => ({ kind: "step", name: `${name} ${n}`, ms: between(50, 250), ...limit }));
  const later = [
    [{ kind: "ask", name: "confirm" }],
    [step("reserve"), step("notify")],
    ...(percent(30) ? [[{ kind: "ask", name: "reconsider" }]] : []),
    ...(percent(30) ? [[stream("appendix")]] : []),
    ...(percent(30) ? [[{ kind: "sleep", name: "cool off", ms: between(100, 2000) }]] : []),
    ...(percent(30) ? [[{ kind: "approve", name: "sign off" }]] : []),
    ...(percent(25) ? [limited("transfer", 4, BANK)] : []),
    ...(percent(20) ? [limited("mail", 3, MAIL)] : []),
  ];
  const payee = (name, lookUps) => ({ payee: name, lookUps: Array.from({ length: lookUps }, () => between(20, 400)) });
  const payments = { kind: "payments", name: "payments", payees: [payee("alice", 2), payee("bob", 1)] };
  const cancelAtEvent = percent(5) ? between(3, 30) : undefined;
  const fails = cancelAtEvent === undefined && percent(20);
  // Some events come before their wait. Where the task fails, all but the first are for its successor.
  const events = Array.from({ length: percent(40) ? 3 : 0 }, () => ({ after: between(0, 4000), twice: percent(30) }));
  const ifEvents = (kind, place) => (events.length > 0 ? [[{ kind, name: `${kind} ${place}`, place }]] : []);
  return {
    message,
    stages: [
      [step("look up"), stream("report")],
      ...ifEvents("subscribe", 0),
      ...shuffled([...later, ...ifEvents("event", 0)]),
      [step("book")],
      ...(fails ? [[payments]] : []),
      ...ifEvents("event", 1),
      ...ifEvents("event", 2),
      ...ifEvents("noEvent", 3),
    ],
    events,
    correctAtEvents: Array.from({ length: percent(40) ? 4 : 0 }, () => between(2, 36)).sort((a, b) => a - b),
    fails,
    streaming: percent(50),
    sentTwice: percent(15),
    cancelAtEvent,
  };
}
