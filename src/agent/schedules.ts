/** An agent's schedules, checked. */

import { Cron } from "croner";
import { z } from "zod";
import { type Content, toParts } from "../protocol/content.ts";
import { ErrandError } from "../protocol/errors.ts";
import { must } from "../protocol/fields.ts";
import { quote } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import * as option from "../protocol/options.ts";
import type { Part } from "../protocol/types.ts";

/** @example { name: "digest", cron: "0 9 * * mon-fri", timezone: "Europe/Berlin", input: "Write the digest" } */
export interface Schedule {
  name: string;
  /** Five fields, or six with the seconds first. */
  cron: string;
  /** An IANA name. Default UTC. */
  timezone?: string;
  /** The message of each task. Default: the name. */
  input?: Content;
  /** Default: what `route` returns, or else the first skill. */
  skill?: string;
}

export interface PreparedSchedule extends Omit<Schedule, "input"> {
  timezone: string;
  parts: Part[];
  /** The first tick after this time, or `Infinity`. */
  tickAfter(time: number): number;
}

export const schedulesSchema = z.array(
  option.object({
    name: option.name,
    cron: option.name,
    timezone: option.name.optional(),
    input: z.unknown().optional(),
    skill: option.name.optional(),
  }),
  must("an array of schedules"),
);

export function prepareSchedules(
  all: readonly Schedule[],
  skills: readonly string[],
  owner: string,
): PreparedSchedule[] {
  return all.map(({ name, cron, timezone = "UTC", input = name, skill }, index) => {
    const what = `${owner} has a schedule ${quote(name)}`;
    const refuse = (problem: string): never => {
      throw new ErrandError("INVALID_OPTIONS", `${what} ${problem}.`);
    };
    if (all.findIndex((other) => other.name === name) < index) refuse("twice. Rename one");
    if (skill !== undefined && !skills.includes(skill)) refuse(`for the skill ${quote(skill)}, which it does not have`);
    if (!isTimeZone(timezone))
      refuse(`whose timezone ${quote(timezone)} is unknown. Give an IANA name, such as "Europe/Berlin"`);

    const pattern = readCron(cron.trim(), timezone);
    if (typeof pattern === "string")
      return refuse(`whose cron ${quote(cron)} is not valid: ${pattern}. Write it like "0 9 * * mon-fri"`);
    const tickAfter = (time: number): number => pattern.nextRun(new Date(time))?.getTime() ?? Infinity;
    const parts = toParts(input, `${what} whose input`, DEFAULT_LIMITS.jsonDepth);
    return { name, cron, timezone, skill, parts, tickAfter };
  });
}

/** Returns the pattern, or what is wrong with it. */
function readCron(cron: string, timezone: string): Cron | string {
  // The library would also take a date, or a seventh field.
  if (![5, 6].includes(cron.split(/\s+/).length)) return "it needs five fields, or six with the seconds first";
  try {
    const pattern = new Cron(cron, { timezone });
    return pattern.nextRun() ? pattern : "that date never comes";
  } catch (error) {
    return (error as Error).message.replace(/^Cron\w*: |\.$/g, "");
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
