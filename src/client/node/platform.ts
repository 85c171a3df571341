import type { Platform } from "../platform.ts";
import { basePlatform } from "./base-platform.ts";

export const nodePlatform: Platform = {
  ...basePlatform,
  lookUp: async (registry, name, own) => (await import("./registry.ts")).lookUp(registry, name, own),
};
