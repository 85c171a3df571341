import type { Client, PushReceiver, Result } from "errand";

/** One request, which stays open until the task ends or asks. */
export async function blocking(agent: Client, text: string): Promise<string | undefined> {
  const { task } = await agent.sendMessage({
    message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] },
  });
  return task?.artifacts?.[0]?.parts[0]?.text;
}

export async function streaming(agent: Client, text: string, show: (chunk: string) => void): Promise<Result> {
  const following = agent.stream(text);
  for await (const { artifactUpdate } of following) show(artifactUpdate?.artifact.parts[0]?.text ?? "");
  return following.result();
}

export function polling(agent: Client, text: string): Promise<Result> {
  return agent.send(text, { poll: true });
}

export function byPush(agent: Client, text: string, receiver: PushReceiver): Promise<Result> {
  return agent.send(text, { push: receiver });
}
