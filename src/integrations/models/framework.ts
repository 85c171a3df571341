import { ErrandError } from "../../protocol/errors.ts";

/** Loads a framework, which is an optional peer. `install` is what to give npm, and `isSupported` looks at its exports. */
export async function loadFramework<Module>(
  entryPoint: string,
  install: string,
  load: () => Promise<Module>,
  isSupported: (module: Module) => boolean,
): Promise<Module> {
  const refuse = (problem: string, cause?: unknown): never => {
    throw new ErrandError(
      "FRAMEWORK_UNUSABLE",
      `${entryPoint} needs ${install}, ${problem}. Run: npm install ${install}`,
      { cause },
    );
  };
  const module = await load().catch((cause: NodeJS.ErrnoException) =>
    refuse(
      cause.code === "ERR_MODULE_NOT_FOUND" ? "which is not installed" : `which did not load (${cause.message})`,
      cause,
    ),
  );
  return isSupported(module) ? module : refuse("and the installed version is not supported");
}
