/**
 * Three processes in a chain. One task is brought to each stage and kept there, by a gate or on the wire, so that one
 * SIGKILL lands in all the stages at once.
 */
import { describe, expect, test } from "vitest";
import { textOf } from "../support/rpc.ts";
import { ON_POSTGRES } from "../support/stores.ts";
import { chain } from "./chain.ts";
import { isAnswer, isCancel, isFirstMessage, settled } from "./wire.ts";

const MEMBERS = ["front", "middle", "leaf"];
const CALLS = { send: isFirstMessage, answer: isAnswer, cancel: isCancel };
const BEFORE_THE_QUESTION = ["front before", "middle before", "search"];
const STEPS = [...BEFORE_THE_QUESTION, "book", "middle after", "front after"];

/** What is on the wire at the kill is lost, but for a `late` request, which arrives while the victim is down. */
const ON_THE_WIRE = ["upper", "lower"].flatMap((link) =>
  Object.keys(CALLS).flatMap((call) =>
    ["request", "late", "reply"].map((held) => ({ name: `${link} ${call} ${held}`, link, call, held })),
  ),
);
const SCENES = [
  ...STEPS.map((gate) => ({ name: `in ${gate}`, gate, call: BEFORE_THE_QUESTION.includes(gate) ? "send" : "answer" })),
  { name: "paused", call: "none" },
  ...ON_THE_WIRE,
  ...["upper", "lower"].map((link) => ({
    name: `${link} answer reply, in book`,
    link,
    call: "answer",
    held: "reply",
    gate: "book",
  })),
].map((scene) => ({ ...scene, text: `<${scene.name}>` }));

const QUESTION = "leaf asks, through middle:Which depot?";
const SLOWLY = { interval: 100, timeout: 60_000 };
const said = ({ history }) => history.filter(({ role }) => role === "ROLE_USER").map(textOf);

/**
 * On PostgreSQL a case takes a core for half a minute. So there Errand's chain loses all its members at once, and the
 * other loses the one that must find its child again without the help of a receipt.
 */
function victimsFor(official) {
  if (ON_POSTGRES) return [official ? ["middle"] : MEMBERS];
  return [...MEMBERS.map((member) => [member]), ...(official ? [] : [MEMBERS])];
}

describe.each([
  ["Errand", false],
  ["the official SDK", true],
])("a chain that ends in %s", (_, official) => {
  test.for(victimsFor(official).map((victims) => [victims]))(
    "outlives a SIGKILL of %j at every stage",
    { timeout: 180_000 },
    async ([victims]) => {
      const world = await chain({ official });
      const { front } = world;
      const answer = async (id, { text }) => {
        await expect.poll(() => front.stateOf(id), { ...SLOWLY, message: text }).toBe("TASK_STATE_INPUT_REQUIRED");
        expect(textOf((await front.get(id)).status.message), text).toBe(QUESTION);
        await front.begin(`at ${text}`, { taskId: id });
      };

      const staged = await Promise.all(
        SCENES.map(async (scene) => {
          const { text, link, call, held, gate } = scene;
          const matches = (one) => CALLS[call](one) && one.body.includes(text);
          const hold = link && world[link].hold(held === "reply" ? held : "request", matches);
          const { id } = await front.begin(text);
          if (call === "answer") await answer(id, scene);
          else if (call !== "send")
            await expect.poll(() => front.stateOf(id), SLOWLY).toBe("TASK_STATE_INPUT_REQUIRED");
          if (call === "cancel") await front.call("CancelTask", { id, metadata: { reason: text } });
          await hold?.reached;
          // What the held call has set off comes to rest too, or the kill could fall between an effect and its record.
          if (gate)
            await expect
              .poll(world.effects, { ...SLOWLY, interval: 500 })
              .toContainEqual(expect.objectContaining({ name: `begin ${gate}`, scene: text }));
          else if (held === "reply") {
            const rest = { send: "INPUT_REQUIRED", answer: "COMPLETED", cancel: "CANCELED" }[call];
            for (const member of link === "upper" ? ["middle", "leaf"] : ["leaf"]) {
              const state = async () =>
                (await world[member].tasks()).find((task) => said(task)[0] === text)?.status.state;
              await expect.poll(state, SLOWLY).toBe(`TASK_STATE_${rest}`);
            }
          }
          return { ...scene, id, hold };
        }),
      );

      const ends = await Promise.all(victims.map((victim) => world[victim].kill()));
      expect(ends.map(({ signal }) => signal)).toEqual(victims.map(() => "SIGKILL"));
      await Promise.all(staged.map(({ hold, held }) => (held === "late" ? hold.deliver() : hold?.lose())));
      await Promise.all(victims.map((victim) => world[victim].start()));
      world.open();
      await Promise.all(
        staged.filter(({ call }) => call === "send" || call === "none").map((scene) => answer(scene.id, scene)),
      );

      const ending = ({ text, call }) =>
        call === "cancel"
          ? { said: [text], state: "TASK_STATE_CANCELED", result: [] }
          : { said: [text, `at ${text}`], state: "TASK_STATE_COMPLETED", result: [`Booked at ${text}`] };
      const inOrder = (tasks) => tasks.sort((a, b) => a.said[0].localeCompare(b.said[0]));
      for (const member of MEMBERS) {
        const outline = async () =>
          inOrder(
            (await world[member].tasks()).map((task) => ({
              said: said(task),
              state: task.status.state,
              result: (task.artifacts ?? []).map(textOf),
            })),
          );
        await expect.poll(outline, { ...SLOWLY, message: member }).toEqual(inOrder(SCENES.map(ending)));
      }
      await settled(front.store);
      await settled(world.middle.store);

      const effects = world.effects();
      for (const { text, call, gate } of SCENES) {
        const own = effects.filter(({ scene }) => scene === text);
        const done = own.filter(({ name }) => STEPS.includes(name));
        expect(
          done.map(({ name }) => name),
          text,
        ).toEqual(call === "cancel" ? BEFORE_THE_QUESTION : STEPS);
        for (const { name, key } of done) {
          // Only the step that the kill cut short begins again, and with the same key.
          const cut = name === gate && victims.includes(name.includes(" ") ? name.split(" ")[0] : "leaf");
          const begun = own.filter((effect) => effect.name === `begin ${name}`).map((effect) => effect.key);
          expect(begun, `${text} ${name}`).toEqual(cut ? [key, key] : [key]);
        }
      }
    },
  );
});
