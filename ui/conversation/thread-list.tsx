import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { maskUrl } from "../../src/client/tap.ts";
import { IconButton, PagedList } from "../components/basics.tsx";
import { formatTime } from "../components/format.ts";
import { openThread } from "../state/thread/open.ts";
import { deleteThread, newestFirst, type Thread, useThreads } from "../state/thread/store.ts";
import { changeTab, useWorkspace } from "../state/workspace.ts";

function remove(thread: Thread): void {
  // Otherwise the next message would go on in the deleted conversation's context.
  for (const { id, threadId } of useWorkspace.getState().tabs)
    if (threadId === thread.id) changeTab(id, { taskId: undefined, contextId: undefined });
  deleteThread(thread);
}

/** The saved conversations, by agent. */
export function ThreadList(): ReactNode {
  const threads = newestFirst(useThreads());
  const shownId = useWorkspace(({ tabs, activeId }) => tabs.find(({ id }) => id === activeId)?.threadId);
  if (threads.length === 0) return null;
  const agents = [...new Set(threads.map(({ agent }) => agent))].sort();
  return (
    <section aria-label="Conversations" className="threads">
      <h2>Conversations</h2>
      {agents.map((agent) => (
        <fieldset key={agent}>
          <legend>{maskUrl(agent)}</legend>
          <PagedList of={threads.filter((thread) => thread.agent === agent)} pageSize={5}>
            {(thread) => (
              <div key={thread.id} className="thread">
                <button
                  type="button"
                  className="item"
                  aria-current={thread.id === shownId}
                  onClick={() => openThread(thread)}
                >
                  <span className="grow">{thread.title}</span> <small>{formatTime(thread.at)}</small>
                </button>
                <IconButton
                  icon={Trash2}
                  label={`Delete the conversation ${thread.title}`}
                  onClick={() => remove(thread)}
                />
              </div>
            )}
          </PagedList>
        </fieldset>
      ))}
    </section>
  );
}
