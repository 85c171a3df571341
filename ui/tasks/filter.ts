import { z } from "zod";
import { TASK_STATES } from "../../src/protocol/states.ts";
import type { Tab } from "../state/model.ts";
import { persisted } from "../state/saving/persisted.ts";

const text = z.string();
const filterSchema = z.object({
  status: z.enum(["", ...TASK_STATES]),
  contextId: text,
  after: text,
  pageSize: text,
  id: text,
});
type Filter = z.output<typeof filterSchema>;

const NO_FILTER: Filter = { status: "", contextId: "", after: "", pageSize: "20", id: "" };
const useFilters = persisted("task filters", { schema: filterSchema });

/** What is typed in a tab's Tasks view. */
export function useFilter({ id }: Tab): [Filter, (filter: Filter) => void] {
  return [useFilters((filters) => filters[id]) ?? NO_FILTER, (filter) => useFilters.set(id, filter)];
}
