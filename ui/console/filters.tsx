/** The filters of the task list. They are stored in the URL. */
import { Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { stateName, TASK_STATES } from "../../src/protocol/states.ts";
import { Input, Select } from "../components/fields.tsx";
import { serverNow, useServerStatus } from "./operator.ts";
import { refresh } from "./polling.ts";
import { parseRoute, type Query, replaceRoute, withQuery } from "./route.ts";

const DEBOUNCE_MS = 500;
const HOUR_MS = 3_600_000;
const PERIODS = [
  ["15m", "Last 15 minutes", HOUR_MS / 4],
  ["1h", "Last hour", HOUR_MS],
  ["24h", "Last 24 hours", 24 * HOUR_MS],
  ["7d", "Last 7 days", 7 * 24 * HOUR_MS],
] as const;
/** These are listed with the states, but are filters of their own. */
const CONDITIONS = [
  ["held", "held"],
  ["not-resumed", "failed, not yet resumed"],
] as const;
const STATES = TASK_STATES.map((state) => [state, stateName(state)] as const);

/** The filters in the API's form. A period such as "the last hour" moves with the clock. */
export function filtersOf(query: Query): Query {
  const { id, agent, state, caller, tenant, version, held, resumed, cause, parent, period, since, until } = query;
  const length = PERIODS.find(([name]) => name === period)?.[2];
  const times = length ? { since: new Date(serverNow() - length).toISOString() } : { since, until };
  const filters = { id, agent, state, caller, tenant, version, held, resumed, cause, parent, ...times };
  return Object.fromEntries(Object.entries(filters).filter(([, value]) => value));
}

function change(filters: Query): void {
  replaceRoute(withQuery("#/tasks", { ...parseRoute(location.hash).query, cursor: undefined, ...filters }));
}

export function Filters({ query }: { query: Query }): ReactNode {
  const { id, agent = "", state = "", caller, tenant, version, since, until } = query;
  // The API also accepts a state's short name, so the URL may have one.
  const [chosenState = ""] =
    STATES.find((names) => names.some((name) => name.toLowerCase() === state.toLowerCase())) ?? [];
  const period = query.period ?? (since || until ? "between" : "");
  const served = useServerStatus((status) => status.agents).map((one) => [one.id, one.name] as const);
  const isUnknown = agent !== "" && !served.some(([one]) => one === agent);
  return (
    <search className="task-filters">
      <span className="find">
        <Search aria-hidden />
        <DebouncedInput
          aria-label="Find by id"
          placeholder="Find by any id: task, context, message, trace, error"
          value={id}
          onChange={(text) => change({ id: text })}
        />
      </span>
      <Select
        aria-label="Agent"
        value={agent}
        options={[["", "All agents"], ...served, ...(isUnknown ? [[agent, agent] as const] : [])]}
        onChange={(chosen) => change({ agent: chosen })}
      />
      <Select
        aria-label="State"
        value={query.held === "true" ? "held" : query.resumed === "false" ? "not-resumed" : chosenState}
        options={[["", "All states"], ...STATES, ...CONDITIONS]}
        onChange={(chosen) =>
          change({
            state: STATES.find(([one]) => one === chosen)?.[0],
            held: chosen === "held" ? "true" : undefined,
            resumed: chosen === "not-resumed" ? "false" : undefined,
          })
        }
      />
      <DebouncedInput
        aria-label="Caller"
        placeholder="Caller"
        value={caller}
        onChange={(text) => change({ caller: text })}
      />
      <DebouncedInput
        aria-label="Tenant"
        placeholder="Tenant"
        value={tenant}
        onChange={(text) => change({ tenant: text })}
      />
      <DebouncedInput
        aria-label="Version"
        placeholder="Version"
        value={version}
        onChange={(text) => change({ version: text })}
      />
      <Select
        aria-label="Started"
        value={period}
        options={[["", "Any time"], ...PERIODS.map(([name, label]) => [name, label] as const), ["between", "Between…"]]}
        onChange={(chosen) => change({ period: chosen, since: undefined, until: undefined })}
      />
      {period === "between" && (
        <div className="row between">
          <DateTimeField label="From" value={since} onChange={(time) => change({ period, since: time })} />
          <DateTimeField label="Until" value={until} onChange={(time) => change({ period, until: time })} />
        </div>
      )}
    </search>
  );
}

interface DebouncedInputProps extends Omit<ComponentProps<typeof Input>, "value"> {
  value: string | undefined;
}

/** A debounced input: it reports its text on Enter, or when the typing pauses. */
function DebouncedInput({ value = "", onChange, ...rest }: DebouncedInputProps): ReactNode {
  const [draft, setDraft] = useState({ text: value, over: value });
  if (draft.over !== value) setDraft({ text: draft.text.trim() === value ? draft.text : value, over: value });
  const wanted = draft.text.trim();
  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (wanted === value) return;
    const timer = setTimeout(() => report(wanted), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [wanted, value]);
  return (
    <Input
      {...rest}
      value={draft.text}
      onChange={(text) => setDraft({ text, over: value })}
      onKeyDown={({ key }) => key === "Enter" && (wanted === value ? refresh() : onChange(wanted))}
    />
  );
}

/** The field shows the browser's local time, and the URL has UTC. */
function DateTimeField({
  label,
  value = "",
  onChange,
}: {
  label: string;
  value?: string;
  onChange(time: string): void;
}): ReactNode {
  const date = new Date(value);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16);
  return (
    <label className="row">
      <small>{label}</small>
      <span className="input">
        <input
          type="datetime-local"
          defaultValue={local}
          onChange={({ target }) => onChange(new Date(target.value).toJSON() ?? "")}
        />
      </span>
    </label>
  );
}
