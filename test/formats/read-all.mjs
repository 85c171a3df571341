// Reads a store through the operator's API: once when it is frozen, and again in each test run.
import { defineAgent } from "errand";
import { ADMIN } from "./features.mjs";

/** A server that has only this agent runs none of the stored tasks. */
export const BYSTANDER = defineAgent({ name: "Bystander", description: "Has no tasks", run: () => {} });

export function operatorOf({ consoleUrl }) {
  return async (path, body = undefined) => {
    const response = await fetch(`${consoleUrl}/api/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${ADMIN}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
}

/** The audit, the steps and the content of each task. A file's link is left out, as it is new at each read. */
export async function readAll(server, { erased, damaged: _, ...ids }) {
  const operator = operatorOf(server);
  const all = { erased: await operator(`tasks/${erased}/audit`) };
  const read = async ([name, id]) => {
    all[name] = {};
    // The audit comes first, because the other two reads add to it.
    for (const part of ["audit", "steps", "content"]) all[name][part] = await operator(`tasks/${id}/${part}`);
  };
  await Promise.all(Object.entries(ids).map(read));
  return JSON.parse(JSON.stringify(all).replace(/http:[^"]*\/a2a-files\/(\w+)[^"]*/g, "file $1"));
}
