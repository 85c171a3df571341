import { MASK, maskUrl } from "../../client/tap.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import { printableLine } from "../../protocol/printable.ts";
import type { TaskPushNotificationConfig as Config, TaskPushNotificationConfigRequest } from "../../protocol/types.ts";
import { inSession } from "../calling/session.ts";
import type { ClientFlags } from "../client-flags.ts";
import { EXIT } from "../exit-codes.ts";
import { table } from "../table.ts";
import type { CreateFlags, ShowFlags } from "./flags.ts";
import { webhookOf } from "./webhook.ts";

export function create(agent: string, taskId: string, url: string, flags: CreateFlags): Promise<number> {
  const config = { ...webhookOf(url, flags), taskId };
  return inSession(agent, flags, async (session, { signal }) => {
    const client = await session.connect(signal);
    const created = await client.createTaskPushNotificationConfig(config, { signal });
    if (flags.output === "text") session.screen.lines(printableLine(created.id ?? ""));
    else session.screen.json(shown(created, flags));
    return EXIT.ok;
  });
}

export function get(agent: string, request: TaskPushNotificationConfigRequest, flags: ShowFlags): Promise<number> {
  return inSession(agent, flags, async (session, { signal }) => {
    const client = await session.connect(signal);
    const config = shown(await client.getTaskPushNotificationConfig(request, { signal }), flags);
    if (flags.output === "text") session.screen.lines(tableOf([config]));
    else session.screen.json(config);
    return EXIT.ok;
  });
}

export function list(agent: string, taskId: string, flags: ShowFlags): Promise<number> {
  return inSession(agent, flags, async (session, { signal }) => {
    const { screen } = session;
    const client = await session.connect(signal);
    const configs: Config[] = [];
    const tokens = new Set<string | undefined>();
    let pageToken: string | undefined;
    do {
      if (tokens.has(pageToken))
        throw new A2AError("INVALID_AGENT_RESPONSE", "The agent's pages go round in a circle.");
      tokens.add(pageToken);
      const page = await client.listTaskPushNotificationConfigs({ taskId, pageToken }, { signal });
      for (const config of page.configs) configs.push(shown(config, flags));
      pageToken = page.nextPageToken;
    } while (pageToken);

    if (flags.output === "json") screen.json({ configs });
    else if (flags.output === "jsonl") for (const config of configs) screen.json(config);
    else if (configs.length === 0) screen.note("No push configs.");
    else screen.lines(tableOf(configs));
    return EXIT.ok;
  });
}

export function remove(agent: string, request: TaskPushNotificationConfigRequest, flags: ClientFlags): Promise<number> {
  return inSession(agent, flags, async (session, { signal }) => {
    const client = await session.connect(signal);
    await client.deleteTaskPushNotificationConfig(request, { signal });
    if (flags.output !== "text") session.screen.json({});
    return EXIT.ok;
  });
}

function shown(config: Config, { showToken }: ShowFlags): Config {
  if (showToken) return config;
  const { url, token, authentication: auth } = config;
  const authentication = auth && compact({ ...auth, credentials: auth.credentials && MASK });
  return compact({ ...config, url: maskUrl(url), token: token && MASK, authentication });
}

function tableOf(configs: Config[]): string {
  const rows = configs.map(({ id = "-", url, token = "-", authentication: auth }) => {
    return [id, url, token, auth ? `${auth.scheme} ${auth.credentials ?? ""}` : "-"];
  });
  return table(["ID", "URL", "TOKEN", "AUTHENTICATION"], rows);
}
