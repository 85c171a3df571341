import { ZoomOut } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { TaskDetail } from "../../../src/operator/views.ts";
import { Button, Notice } from "../../components/basics.tsx";
import { Checkbox } from "../../components/fields.tsx";
import { serverNow } from "../operator.ts";
import { Key, Progress } from "../pieces.tsx";
import { refresh, usePolled } from "../polling.ts";
import { foldsIn, type Interval } from "./axis.ts";
import { type Chain, type Choices, loadChain, openIn } from "./chain.ts";
import { Inspector } from "./inspector.tsx";
import { extentOf, rowsOf } from "./rows.ts";
import { Waterfall } from "./waterfall.tsx";

export function TimelinePane({ detail }: { detail: TaskDetail }): ReactNode {
  const { id } = detail.task;
  const [choices, setChoices] = useState<Choices>(new Map());
  const polled = usePolled<Chain>(id, (signal, last) => loadChain(id, choices, last, signal));
  const choose = (task: string, isOpen: boolean): void => {
    setChoices(new Map(choices).set(task, isOpen));
    // Refresh after the choice has been rendered, so that the poll sees it.
    setTimeout(refresh);
  };
  return (
    <div className="stack">
      <Progress of={polled} />
      {polled.value && <Timeline chain={polled.value} detail={detail} choices={choices} onChoose={choose} />}
    </div>
  );
}

interface TimelineProps {
  chain: Chain;
  detail: TaskDetail;
  choices: Choices;
  onChoose(task: string, isOpen: boolean): void;
}

function Timeline({ chain, detail, choices, onChoose }: TimelineProps): ReactNode {
  const { id } = detail.task;
  const [selected, setSelected] = useState<string>();
  const [zoom, setZoom] = useState<Interval>();
  const [compresses, setCompresses] = useState(true);
  const rows = useMemo(
    () => rowsOf(chain.root, new Map(chain.details).set(id, detail), openIn(chain.root, id, choices), serverNow()),
    [chain, id, detail, choices],
  );
  const { whole, folds } = useMemo(() => {
    const whole = zoom ?? extentOf(rows);
    const bars = rows.flatMap((row) => row.bars);
    return { whole, folds: foldsIn(whole, bars) };
  }, [rows, zoom]);
  const row = rows.find(({ key }) => key === selected);
  const isShortened = rows.some((one) => one.kind === "task" && one.isOpen && one.detail?.shortened);
  const isMissing = !rows.some((one) => one.kind === "task" && one.node.task?.id === id) && choices.size === 0;
  return (
    <>
      {isShortened && <Notice>This timeline is very long, so its early steps are left out.</Notice>}
      {isMissing && <Notice>This chain is very large, and this task is among those that are left out.</Notice>}
      <div className="timeline">
        <Waterfall
          rows={rows}
          whole={whole}
          folds={compresses ? folds : []}
          focus={id}
          selected={selected}
          onSelect={setSelected}
          onChoose={onChoose}
        />
        <div className="timeline-foot">
          <div className="keys">
            <Key paint="queued">Idle</Key>
            <Key paint="working">Working</Key>
            <Key paint="waiting">Waiting for a person</Key>
            <Key paint="output">Artifact or webhook</Key>
            <Key paint="bad">Failed</Key>
            <Key paint="cut">Cut short</Key>
          </div>
          {zoom && (
            <Button icon={ZoomOut} onClick={() => setZoom(undefined)}>
              Show all
            </Button>
          )}
          {folds.length > 0 && <Checkbox label="Compress pauses" checked={compresses} onChange={setCompresses} />}
        </div>
      </div>
      {row && (
        <Inspector
          key={row.key}
          row={row}
          onZoom={() => setZoom(around(extentOf([row])))}
          onClose={() => setSelected(undefined)}
        />
      )}
    </>
  );
}

/** Adds a margin, to show what came just before and after. */
function around({ start, end }: Interval): Interval {
  const margin = Math.min(500, Math.max(10, Math.round((end - start) / 10)));
  return { start: start - margin, end: end + margin };
}
