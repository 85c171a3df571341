import { Ban, Download, Inbox, Plug, Square } from "lucide-react";
import type { ReactNode } from "react";
import { isTerminal } from "../../src/protocol/states.ts";
import { useAction } from "../components/action.ts";
import { Badge, Breaches, Button, Empty, Facts, IconButton, Notice, Problem } from "../components/basics.tsx";
import { count, download, elapsed } from "../components/format.ts";
import { Tabs } from "../components/tabs.tsx";
import type { Exchange } from "../state/exchange.ts";
import { useObserved } from "../state/observable.ts";
import { Replies } from "./replies.tsx";
import { Wire, wireText } from "./wire.tsx";

const OUTCOMES = {
  open: ["info", "Open"],
  ended: ["good", "OK"],
  stopped: ["plain", "Stopped"],
  failed: ["bad", "Error"],
} as const;

export function ResponsePane({ exchange }: { exchange: Exchange | undefined }): ReactNode {
  return (
    <section className="response-pane" aria-label="Response">
      {exchange ? (
        <Response key={exchange.key} exchange={exchange} />
      ) : (
        <Empty icon={Inbox} title="No response yet">
          <p>
            Send the request with <kbd>Ctrl</kbd> <kbd>Enter</kbd>. What comes back is checked against the
            specification.
          </p>
        </Empty>
      )}
    </section>
  );
}

function Response({ exchange }: { exchange: Exchange }): ReactNode {
  const { state, response, error, failure, replies, fold } = useObserved(exchange);
  const action = useAction();
  const { task } = fold;
  const isOpen = task !== undefined && !isTerminal(task.status.state);
  const headers = Object.entries(response?.headers ?? {});
  const controls = (
    <>
      <Summary exchange={exchange} />
      {state === "open" && (
        <Button icon={Square} title="Disconnect. The agent is not told to stop." onClick={() => exchange.stop()}>
          Stop
        </Button>
      )}
      {state !== "open" && isOpen && (
        <Button icon={Plug} onClick={() => exchange.resubscribe(task.id)}>
          Resubscribe
        </Button>
      )}
      {isOpen && (
        <Button
          look="danger"
          icon={Ban}
          disabled={action.busy}
          onClick={() => action.run(() => exchange.cancel(task.id))}
        >
          Cancel task
        </Button>
      )}
      <IconButton
        icon={Download}
        label="Download the traffic"
        onClick={() => download("traffic.txt", wireText(exchange))}
      />
    </>
  );
  const notices = (
    <>
      {state === "stopped" && (!task || isOpen) && (
        <Notice>Disconnected. That does not cancel anything: the agent goes on with its work.</Notice>
      )}
      {failure && <Notice tone="bad">{failure}</Notice>}
      {error && (
        <Notice tone="bad">
          <strong>{error.code}</strong> {error.message}
        </Notice>
      )}
      {exchange.fault && !error && (
        <Notice tone="bad">{exchange.streams ? "An event" : "The response"} cannot be read as A2A.</Notice>
      )}
      {exchange.isCut && <Notice>This response was too large for the history to keep all of it.</Notice>}
      <Problem error={action.error} />
      <Breaches of={exchange.breaches} />
    </>
  );
  return (
    <Tabs
      label="Response"
      aside={controls}
      above={notices}
      panes={[
        {
          id: "result",
          label: exchange.streams ? "Events" : "Result",
          note: exchange.streams && replies.length > 0 && replies.length.toLocaleString("en"),
          content: <Replies exchange={exchange} />,
        },
        {
          id: "headers",
          label: exchange.isGrpc ? "Response metadata" : "Response headers",
          note: headers.length,
          content: (
            <div className="padded">
              {headers.length > 0 ? (
                <Facts
                  of={headers.map(([name, value]) => [
                    name,
                    <code key={name} className="wrapped">
                      {value}
                    </code>,
                  ])}
                />
              ) : (
                <p className="muted">There are none.</p>
              )}
            </div>
          ),
        },
        { id: "wire", label: "Wire", content: <Wire exchange={exchange} /> },
      ]}
    />
  );
}

function Summary({ exchange }: { exchange: Exchange }): ReactNode {
  const { state, response, hasFailed, took, sentAt, isGrpc, flagged, breaches } = exchange;
  const status = response && (isGrpc ? "gRPC" : `HTTP ${response.status}`);
  const faults = flagged.length + breaches.length;
  const [tone, word] = OUTCOMES[hasFailed && state !== "open" ? "failed" : state];
  const timing = [
    response && response.at >= sentAt && `${elapsed(response.at - sentAt)} to headers`,
    took !== undefined && `${elapsed(took)} in all`,
  ];
  const details = [status, ...timing].filter(Boolean).join(" · ");
  return (
    <output className="summary" aria-label="Outcome">
      <Badge tone={tone === "good" && faults > 0 ? "warn" : tone}>{word}</Badge>{" "}
      {faults > 0 && <Badge tone="warn">{count(faults, "breach", "breaches")}</Badge>}{" "}
      {exchange.fitsContract && <Badge tone="good">Fits responseSchema</Badge>} <small title={details}>{details}</small>
    </output>
  );
}
