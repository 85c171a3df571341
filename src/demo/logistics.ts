import { setTimeout as delay } from "node:timers/promises";
import { defineAgent } from "../agent/define-agent.ts";
import type { TaskContext } from "../agent/task-context.ts";
import { Rejected } from "../protocol/errors.ts";
import { type Alternative, PARCELS, type Parcel } from "./parcels.ts";

const KNOWN = PARCELS.map(({ id }) => id).join(", ");
/** Slow enough for a person to watch the text stream. */
const WORD_PAUSE_MS = 20;

/** The data of the artifact `alternatives`. */
export type Offer = { parcel: string; address: string; alternatives: Required<Alternative>[] };

export const logistics = defineAgent({
  name: "Logistics",
  description: "Finds out why a parcel is late, confirms its address, and offers other ways to get it there",
  skills: [
    {
      id: "late-parcel",
      name: "Late parcel",
      description: `Name one of the sample parcels: ${KNOWN}. With none named, it takes the first.`,
      tags: ["logistics"],
      examples: ["Where is PKG-1042?"],
    },
  ],
  inputModes: ["text/plain", "application/json"],
  outputModes: ["text/plain", "application/json"],

  async run(task) {
    await task.progress("Looking up the parcel");
    const parcel = await task.step("look up", () =>
      findParcel(`${task.input.text} ${JSON.stringify(task.input.data)}`),
    );
    await task.artifact("findings", ({ signal }) => explain(parcel, signal));

    const address = await confirmAddress(task, parcel);
    const alternatives = parcel.alternatives.map((option) => ({ ...option, where: option.where ?? address }));
    await task.artifact("alternatives", { data: { parcel: parcel.id, address, alternatives } satisfies Offer });
  },
});

function findParcel(request: string): Parcel {
  const number = /\bPKG[- ]?(\d+)/i.exec(request)?.[1] ?? /\b\d{4,}\b/.exec(request)?.[0];
  const parcel = PARCELS.find(({ id }) => number === undefined || id === `PKG-${number}`);
  if (!parcel) throw new Rejected(`There is no such parcel. The sample ones are ${KNOWN}.`);
  return parcel;
}

async function* explain({ id, contents, daysLate, cause, scans }: Parcel, signal: AbortSignal): AsyncIterable<string> {
  const late = daysLate === 1 ? "a day late" : `${daysLate} days late`;
  const report = `${id} (${contents}) is ${late}, because ${cause}.\n${scans.map((scan) => `- ${scan}\n`).join("")}`;
  for (const word of report.split(/(?<= )/)) {
    await delay(WORD_PAUSE_MS, undefined, { signal });
    yield word;
  }
}

async function confirmAddress(task: TaskContext, { id, address }: Parcel): Promise<string> {
  const { approved } = await task.approve("confirm address", `Should ${id} still go to ${address}? Answer yes or no.`);
  if (approved) return address;
  const schema = { type: "string", pattern: "\\S", description: "A street address" };
  const { data } = await task.ask("new address", "Where should it go instead?", { schema });
  return String(data).trim();
}
