import { readFileSync } from "node:fs";

const { name, version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));

/** The name and version that Errand reports over MCP. */
export const ERRAND: { name: string; version: string } = { name, version };
