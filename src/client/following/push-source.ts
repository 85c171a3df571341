import { z } from "zod";
import { must } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";

/** Where a task's push notifications arrive: a receiver from `createPushReceiver`. */
export interface PushSource {
  readonly url: string;
}

export const pushSource: z.ZodType<PushSource> = z.custom<PushSource>(
  isObject,
  must("a receiver from createPushReceiver"),
);
