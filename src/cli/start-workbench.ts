import { startWorkbench as start, type Workbench, type WorkbenchOptions } from "../workbench/workbench.ts";

/**
 * Starts the workbench with the generator. The two are in the same layer and may not import each other, so they are
 * connected here.
 */
export function startWorkbench(options: Omit<WorkbenchOptions, "generate">): Promise<Workbench> {
  return start({
    ...options,
    generate: async (project) => (await import("../generator/generate.ts")).generateServer(project),
  });
}
