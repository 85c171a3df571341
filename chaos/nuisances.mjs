/** The faults that take nothing down, and must harm nobody else. Each throws if it did not go as it should. */
import { setTimeout as delay } from "node:timers/promises";
import { CONCURRENCY, REPLICAS } from "./plan.mjs";
import { until } from "./wait.mjs";

const HANG = 4000;
const LARGE = 4_000_000;
const READERS = 12;
const HANGING_WEBHOOKS = 20;

const times = (count, work) => Promise.all(Array.from({ length: count }, work));

export const NUISANCES = {
  async hog({ trouble }) {
    const hang = { scene: "hang", until: Date.now() + HANG };
    await times(CONCURRENCY * REPLICAS, () => trouble.start(hang));
    await delay(Math.max(0, hang.until - Date.now()));
  },

  async webhooks({ trouble, webhookUrl }) {
    const url = `${webhookUrl}?until=${Date.now() + HANG}`;
    await times(HANGING_WEBHOOKS, () => trouble.start({ scene: "quick" }, { taskPushNotificationConfig: { url } }));
  },

  async reads({ trouble, shared }) {
    shared.large ??= await trouble.send({ scene: "large", bytes: LARGE });
    await times(READERS, async () => {
      const { artifacts } = await trouble.call("GetTask", { id: shared.large.id });
      if (artifacts[0].parts[0].text.length !== LARGE) throw new Error("A large task was read short.");
    });
  },

  async damage({ trouble, history, query, signal }) {
    const found = async (sql) => (await query(sql).catch(() => []))[0];
    const damage = (id) => `UPDATE errand.tasks SET record = '~' || substr(record, 2)
      WHERE id = '${id}' AND ready_at IS NULL AND finished_at IS NULL RETURNING id`;
    for (;;) {
      const { id } = await trouble.start({ scene: "sleep", ms: 2000 });
      const ended = `SELECT state FROM errand.tasks WHERE id = '${id}' AND finished_at IS NOT NULL`;
      const aside = `SELECT task_id FROM errand.damaged WHERE task_id = '${id}'`;
      const look = async () => (await found(aside)) ?? (await found(ended)) ?? void (await found(damage(id)));
      // During an outage the task may end before it is damaged.
      if ((await until("a damaged task to be set aside", look, signal, 120_000, 200)).task_id)
        return history.damaged.push(id);
    }
  },

  async dump({ database, signal }) {
    const dumped = () => database.server.dump().catch(() => undefined);
    await until("a dump to finish", dumped, signal, undefined, 500);
  },

  clock({ replicas, wave }) {
    replicas[wave.victims.at(-1)].skewClock(wave.skew);
  },
};
