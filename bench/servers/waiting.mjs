import { serve } from "../../dist/index.js";
import agent from "../waiting-agent.mjs";
import { reportToParent } from "./parent.mjs";

const server = await serve(agent, { port: 0, consolePort: 0 });
reportToParent({ url: server.localUrl, consoleUrl: server.consoleUrl }, () => server.close());
