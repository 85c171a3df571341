import { RotateCw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { maskUrl } from "../../src/client/tap.ts";
import { IconButton } from "../components/basics.tsx";
import { BINDING_NAMES, formatTime } from "../components/format.ts";
import { clearHistory } from "../state/history.ts";
import { liveOf } from "../state/live.ts";
import type { Sent } from "../state/model.ts";
import { openTab, useWorkspace } from "../state/workspace.ts";

const OUTCOMES = { open: "No outcome", ok: "OK", error: "Error", stopped: "Stopped" };

function resend({ draft, raw }: Sent): void {
  const tab = openTab({ draft });
  void liveOf(tab).send(tab, raw);
}

export function History(): ReactNode {
  const history = useWorkspace((workspace) => workspace.history);
  return (
    <section aria-label="History">
      <div className="row">
        <h2 className="grow">History</h2>
        {history.length > 0 && <IconButton icon={Trash2} label="Clear the history" onClick={clearHistory} />}
      </div>
      {history.length === 0 && <small>The requests that you send are kept here, with their responses.</small>}
      {history.map((sent) => (
        <div key={sent.id} className="sent">
          <button
            type="button"
            className="item"
            title={`${BINDING_NAMES[sent.draft.binding]} ${maskUrl(sent.draft.endpoint)}`}
            onClick={() => openTab({ draft: sent.draft, sentId: sent.id })}
          >
            <span className={`dot ${sent.outcome}`} role="img" aria-label={OUTCOMES[sent.outcome]} />
            <span className="grow">
              {sent.method}
              {sent.text && <small className="sent-text">{sent.text}</small>}
              <small>{sent.agent ?? maskUrl(sent.draft.endpoint)}</small>
              <small>
                {sent.detail ?? OUTCOMES[sent.outcome]} · {formatTime(sent.at)}
              </small>
            </span>
          </button>
          <IconButton icon={RotateCw} label={`Resend ${sent.method}`} onClick={() => resend(sent)} />
        </div>
      ))}
    </section>
  );
}
