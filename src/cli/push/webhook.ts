import { invalidOptions } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { pushConfig } from "../../protocol/schemas.ts";
import type { TaskPushNotificationConfig } from "../../protocol/types.ts";
import type { SendFlags } from "../calling/flags.ts";
import { type CreateFlags, TOKEN_VARIABLE } from "./flags.ts";

/** The push config that the flags describe. No error repeats a value, since any of them may be a secret. */
export function webhookOf(
  url: string,
  { id, pushToken, pushAuth }: Pick<CreateFlags, "id" | "pushToken" | "pushAuth">,
): TaskPushNotificationConfig {
  if (!/^https?:\/\//i.test(url)) {
    throw invalidOptions("The webhook's URL must start with https:// or http://.");
  }
  const [, scheme, credentials] = /^(\S+)\s*(.+)?$/s.exec(pushAuth?.trim() ?? "") ?? [];
  // A single word other than "Bearer" is probably a secret, which the agent would show as the scheme.
  if (scheme !== undefined && credentials === undefined && !/^bearer$/i.test(scheme)) {
    throw invalidOptions('--push-auth must start with its scheme, as in "Bearer <token>".');
  }
  const authentication = scheme && compact({ scheme, credentials });
  return option.parse(pushConfig, compact({ id, url, token: pushToken?.trim(), authentication }), "The push config");
}

export function webhookOfSend({ pushUrl, pushToken }: SendFlags): TaskPushNotificationConfig | undefined {
  if (pushUrl !== undefined) return webhookOf(pushUrl, { pushToken });
  if (pushToken === undefined || pushToken === process.env[TOKEN_VARIABLE]) return undefined;
  throw invalidOptions("--push-token needs the --push-url that will get it.");
}
