/** The version that a rolling restart brings. It is served beside the first. */
import { chaosAgent } from "./agent.mjs";

export default chaosAgent("2.0.0");
