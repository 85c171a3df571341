/** Does what the script in its message says, signs all that it writes, and notes in a file all that it really does. */
import { appendFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { defineAgent, Failed, TimeoutError } from "errand";
import { trueNow } from "../scripts/true-clock.mjs";

let runs = 0;

export const chaosAgent = (version) =>
  defineAgent({
    name: "Chaos",
    version,
    description: "Follows a script of steps, streams, questions, events and timers",
    resume: true,
    steerable: true,
    async run(task) {
      const run = `${process.pid}.${++runs}`;
      const signed = (fields) => ({ run, at: trueNow(), ...fields });
      const line = (fields) => `${JSON.stringify(signed(fields))}\n`;
      const { messageId: message } = task.input.message;
      // Written at once, so that SIGKILL loses none.
      const note = (what, operation) =>
        appendFileSync(
          process.env.CHAOS_EFFECTS,
          line({ what, pid: process.pid, task: task.id, message, ...operation }),
        );

      // None heeds its signal: only Errand stands between a stale runner and the store.
      const operations = {
        step: (operation) =>
          task.step(
            operation.name,
            async () => {
              note("begin", operation);
              await delay(operation.ms);
              note("end", operation);
              return signed();
            },
            { concurrency: operation.concurrency, rate: operation.rate },
          ),
        async artifact(operation) {
          await task.artifact(operation.name, async function* () {
            note("begin", operation);
            try {
              for (let chunk = 0; chunk < operation.chunks; chunk++) {
                yield line({ chunk });
                await delay(operation.ms / operation.chunks);
              }
            } finally {
              note("end", operation);
            }
          });
        },
        ask: async ({ name }) => (await task.ask(name, "Go on?")).text,
        sleep: ({ name, ms }) => task.sleep(name, ms),
        async approve({ name }) {
          const notify = ({ url, idempotencyKey: key }) => note("notified", { url, key });
          const { approved, by } = await task.approve(name, "Sign it off?", { notify });
          note("decided", { approved, by });
        },
        subscribe: async () => note("subscribed", { url: await task.eventUrl("paid") }),
        event: async ({ place }) => note("events", { place, got: await task.waitFor("paid") }),
        // All have been read, so one that comes here was stored twice.
        async noEvent({ place }) {
          try {
            note("events", { place, got: await task.waitFor("paid", { timeout: 100 }) });
          } catch (error) {
            if (!(error instanceof TimeoutError)) throw error;
          }
        },
        // Uneven branches whose steps share their names. The last payment fails, except in a task that resumes this one.
        async payments({ payees }) {
          const pay = async ({ payee, lookUps }, index) => {
            for (const ms of lookUps) await task.step("find payee", () => delay(ms));
            const paid = await task.step("pay", ({ idempotencyKey: key }) => {
              note("pay", { payee, key });
              if (index === payees.length - 1 && task.id === task.input.message.taskId) throw new Failed("No funds");
              return payee;
            });
            note("receipt", { payee, paid });
          };
          await Promise.all(payees.map(pay));
        },
      };

      note("run", { version });
      const results = {};
      for (const [stage, together] of task.input.data.stages.entries()) {
        await task.progress(line({ stage }));
        note("corrections", { place: stage, got: (await task.messages()).map(({ message }) => message.messageId) });
        const values = await Promise.all(together.map((operation) => operations[operation.kind](operation)));
        for (const [index, { name }] of together.entries()) results[name] = values[index];
      }
      return line({ results });
    },
  });

export default chaosAgent("1.0.0");
