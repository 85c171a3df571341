import { startWorkbench as start, type Workbench, type WorkbenchOptions } from "../workbench/workbench.ts";

/** The workbench with the generator in it. The two are on one row of the layout, so they meet here. */
export function startWorkbench(options: Omit<WorkbenchOptions, "generate">): Promise<Workbench> {
  return start({
    ...options,
    generate: async (project) => (await import("../generator/generate.ts")).generateServer(project),
  });
}
