import type { Agent } from "../../agent/definition.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { script } from "./script.ts";

const WORD_MS = 60;

/** The demo's tool loop, on a real model if a key is set. `note` says which, or why there is no agent. */
export async function loadAssistant(): Promise<{ agent?: Agent; note: string }> {
  try {
    const { assistantOn } = await import("./assistant.ts");
    const on = (model: Parameters<typeof assistantOn>[0], name: string): { agent: Agent; note: string } => ({
      agent: assistantOn(model, name),
      note: name,
    });
    const { ANTHROPIC_API_KEY, OPENAI_API_KEY } = process.env;
    if (ANTHROPIC_API_KEY)
      return on(
        (await import("@ai-sdk/anthropic")).createAnthropic()("claude-haiku-4-5"),
        "Claude Haiku 4.5, paid for by ANTHROPIC_API_KEY",
      );
    if (OPENAI_API_KEY)
      return on(
        (await import("@ai-sdk/openai")).createOpenAI()("gpt-5-mini"),
        "GPT-5 mini, paid for by OPENAI_API_KEY",
      );
    const { scriptedModel } = await import("../../integrations/ai-sdk/index.ts");
    return on(scriptedModel(script, { wordMs: WORD_MS }), "a scripted model, and not a real one");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ERR_MODULE_NOT_FOUND" && !(error instanceof ErrandError && code === "FRAMEWORK_UNUSABLE"))
      throw error;
    return {
      note: "The demo's tool loop needs ai, and a provider's package for a key. A clone has them: run npm start there.",
    };
  }
}
