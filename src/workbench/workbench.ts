/** The local process behind the browser app. Every request to an agent goes out from here. */

import { nodePlatform } from "../client/node/platform.ts";
import type { ConnectOptions } from "../client/options.ts";
import { parseSettings } from "../client/settings.ts";
import { ErrandError } from "../protocol/errors.ts";
import { listenApp } from "../server/http/node.ts";
import type { Listener } from "../server/listener.ts";
import { newSecret } from "./access.ts";
import { LIMITS, type Served } from "./api.ts";
import { type AppParts, type ConsolePort, createApp } from "./app.ts";
import { Callers, type OwnToken } from "./callers.ts";
import { DocumentStore } from "./documents/document-store.ts";
import { WorkspaceStore } from "./workspace/workspace-store.ts";

export const DEFAULT_PORT = 3000;
/** An upload passes through as fast as the agent takes it, so one request may last over an hour. */
const CLIENT_TIMEOUT_MS = 30 * 60_000;

export interface WorkbenchOptions extends Pick<ConnectOptions, "tls"> {
  /** Makes the zip of a server project. */
  generate: AppParts["generate"];
  /** Default 3000, or a free one if that is taken. */
  port?: number;
  /** The flag that sets the port, for error messages. */
  portFlag?: string;
  /** An OpenAPI document to open. */
  file?: string;
  /** Where the workspace, and new and imported documents, go. Default: the working folder. */
  folder?: string;
}

/** A server that runs next to the workbench. */
export interface LocalServer extends Partial<OwnToken> {
  agents: Served["agents"];
  operator?: ConsolePort;
}

export interface Workbench {
  /** The workbench's URL, with the token. */
  link: string;
  /** A URL that works only once, so it is safe in a browser's command line, which other users can read. */
  launchLink: string;
  /** Offers the agents of a server that has started. */
  show(localServer: LocalServer): void;
  /** Shows why that server could not restart. */
  showProblem(problem: string): void;
  close(): Promise<void>;
}

export async function startWorkbench(options: WorkbenchOptions): Promise<Workbench> {
  const { port, portFlag = "--port", tls, file, folder = process.cwd(), generate } = options;
  const workspace = new WorkspaceStore(folder);
  const documents = new DocumentStore(folder, workspace);
  await (file === undefined ? documents.reopen() : documents.open(file));
  const settings = parseSettings({ tls, maxResponseBytes: LIMITS.replyBytes });
  const network = await nodePlatform.openNetwork(settings);
  const [token, launchCode] = [newSecret(), newSecret()];
  let served: Served | undefined;
  let ownToken: OwnToken | undefined;
  let consolePort: ConsolePort | undefined;
  const app = createApp({
    token,
    launchCode,
    outbound: { platform: nodePlatform, network, settings },
    callers: new Callers(() => ownToken),
    documents,
    workspace,
    served: () => served,
    operator: () => consolePort,
    generate,
  });
  const listen = (at: number): Promise<Listener> =>
    listenApp(app, { host: "127.0.0.1", port: at, flag: portFlag, clientTimeout: CLIENT_TIMEOUT_MS });
  const listener = await listen(port ?? DEFAULT_PORT).catch((error: unknown) => {
    if (port === undefined && error instanceof ErrandError) return listen(0);
    throw error;
  });

  const url = `http://127.0.0.1:${listener.port}/`;
  return {
    link: `${url}#token=${token}`,
    launchLink: `${url}#launch=${launchCode}`,
    show({ agents, token, origins = [], operator }) {
      consolePort = operator;
      ownToken = token === undefined ? undefined : { token, origins };
      served = { agents, origins, hasToken: token !== undefined, starts: (served?.starts ?? 0) + 1 };
    },
    showProblem(problem) {
      served = { agents: [], origins: [], hasToken: false, starts: 0, ...served, problem };
    },
    async close() {
      await listener.close();
      await network.close();
      workspace.close();
    },
  };
}
