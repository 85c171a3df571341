import { readFileSync } from "node:fs";

const { name, version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));

/** How Errand introduces itself over MCP. */
export const ERRAND: { name: string; version: string } = { name, version };
