import { gate, serveForTest } from "../../support/server.ts";

/**
 * Serves a steerable agent. Its tasks work until `finish` is called. Then "read" reads its corrections, "ask" asks for
 * an approval first, "quiet" ends with no output, and any other text is echoed.
 */
export async function steerable(more = {}, options = {}) {
  const { open, opened } = gate();
  const run = async (task) => {
    const { text } = task.input;
    // With a cost, each status event has metadata.
    if (text === "ask") await task.cost({ tokens: 10 });
    await task.progress("Planning");
    await task.step("plan", () => opened);
    if (text === "quiet") return undefined;
    if (text !== "read" && text !== "ask") return `Did ${text}`;
    const decision = text === "ask" ? `Approved: ${(await task.approve("pay", "Pay 5000?")).approved}. ` : "";
    return `${decision}Read: ${(await task.messages()).map((message) => message.text).join(" + ")}`;
  };
  const agent = { name: "Planner", description: "Plans trips", steerable: true, run, ...more };
  return { ...(await serveForTest(agent, options)), finish: open };
}
