// The Markdown of each generated region of docs/reference/. `note(key)` is the description that the page has for a row.
import { readFileSync } from "node:fs";
import { CARD_RULES } from "../dist/card/lint/rules.js";
import { PROBE_RULES } from "../dist/check/rules.js";
import { createProgram } from "../dist/cli/program.js";
import { ERROR_MAPPING } from "../dist/protocol/errors.js";
import { DEFAULT_LIMITS, formatBytes } from "../dist/protocol/limits.js";
import { operatorApi } from "../dist/server/operator/api.js";
import { Metrics } from "../dist/telemetry/metrics.js";
import { leavesOf, usageOf } from "./cli-report.mjs";

const code = (text) => (text ? `\`${text}\`` : "");
const line = (cells) => `| ${cells.map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head, rows) => [head, head.map(() => "---"), ...rows].map(line).join("\n");
const noted = (note, rows) => rows.map((row) => [...row, note(row[0])]);

/** The fields of an interface in dist/, each with its comment up to the first tag. */
function fieldsOf(file, name) {
  const source = readFileSync(new URL(`../dist/${file}.d.ts`, import.meta.url), "utf8");
  const [body] = new RegExp(`interface ${name} .*?\n}`, "s").exec(source);
  return [...body.matchAll(/(?:\/\*\*(.*?)\*\/\s*)?^ {4}(\w+)\??:/gms)].map(([, comment = "", field]) => [
    field,
    comment
      .replaceAll(/\s*\n\s*\*?\s*/g, " ")
      .split("@example")[0]
      .trim(),
  ]);
}

const program = createProgram();
const flagsOf = (name) => program.commands.find((command) => command.name() === name).options;
const flagsUnder = (heading) => flagsOf("send").filter(({ helpGroupHeading }) => helpGroupHeading === heading);

const SHARED_FLAGS = {
  "server flags": flagsOf("demo").filter(({ long }) => flagsOf("gateway").some((flag) => flag.long === long)),
  "connection flags": flagsUnder("Connection:"),
  "OAuth flags": flagsUnder("OAuth:"),
};

const isSame = (a) => (b) => a.flags === b.flags && describeFlag(a) === describeFlag(b);

function describeFlag({ description, argChoices, defaultValue, envVar }) {
  const facts = [
    description.replaceAll(/<(\w+)>/g, "&lt;$1>").replaceAll("***", "`***`"),
    argChoices && `one of ${argChoices.map(code).join(", ")}`,
    defaultValue && String(defaultValue) && `default ${code(defaultValue)}`,
    envVar && `or set ${code(envVar)}`,
  ];
  return facts.filter(Boolean).join("; ");
}

/** A command's subcommands and flags. It names the groups of shared flags that the command takes, and leaves those out. */
function describeCommand(command) {
  const leaves = leavesOf(command);
  const all = leaves.flatMap(({ options }) => options);
  const groups = Object.entries(SHARED_FLAGS).filter(([, flags]) => flags.every((flag) => all.some(isSame(flag))));
  const shared = groups.flatMap(([, flags]) => flags);
  const own = all.filter((flag, index) => all.findIndex(isSame(flag)) === index && !shared.some(isSame(flag)));
  const rows = own.map((flag) => {
    const takers = leaves.filter(({ options }) => options.some(isSame(flag))).map((leaf) => code(leaf.name()));
    const of = takers.length === leaves.length ? "all" : takers.join(", ");
    return [code(flag.flags), ...(leaves.length > 1 ? [of] : []), describeFlag(flag)];
  });
  const usages = leaves.map((leaf) => [code(`errand ${usageOf(leaf)}`), leaf.description()]);
  const links = groups.map(([name]) => `[${name}](#${name.toLowerCase().replace(" ", "-")})`);
  const parts = [
    leaves.length > 1 ? table(["Command", "What it does"], usages) : `${command.description()}.`,
    rows.length > 0 && table(["Flag", ...(leaves.length > 1 ? ["Of"] : []), "Meaning"], rows),
    links.length > 0 && `Shared flags: ${links.join(", ")}.`,
  ];
  return parts.filter(Boolean).join("\n\n");
}

function settings(note) {
  const fields = [...fieldsOf("server/options", "ServeOptions"), ...fieldsOf("server/auth/options", "AuthOptions")];
  const rows = fields.map(([name, comment]) => {
    const flag = flagsOf("serve").find((option) => option.attributeName() === name);
    const [, variables = "", meaning] = /^(?:(`[A-Z][A-Z\d_]+`[^.]*)\. )?(.*)/.exec(comment);
    return [code(name), code(flag?.long), variables, meaning, note(code(name), { optional: true })];
  });
  return table(["Option", "Flag", "Variable", "Meaning", "See"], rows);
}

function limits() {
  const rows = fieldsOf("protocol/limits", "Limits").map(([name, meaning]) => {
    const value = DEFAULT_LIMITS[name];
    return [code(name), name.endsWith("Bytes") ? formatBytes(value) : value.toLocaleString("en"), meaning];
  });
  return table(["Limit", "Default", "Counts"], rows);
}

function errors(note) {
  const rows = Object.entries(ERROR_MAPPING).map(([name, to]) => [code(name), to.jsonRpc, to.http, code(to.grpc)]);
  return table(["Reason", "JSON-RPC", "HTTP", "gRPC", "When"], noted(note, rows));
}

const rules = (byId) => (note) => {
  const rows = Object.entries(byId).map(([id, { severity, section = "" }]) => [code(id), severity, section]);
  return table(["Rule", "Severity", "Section", "Fault"], noted(note, rows));
};

function metrics() {
  const [registry] = new Metrics().requests.registers;
  const rows = registry
    .getMetricsAsArray()
    .map(({ name, type, labelNames, help }) => [code(name), type, labelNames.map(code).join(", "), help]);
  return table(["Metric", "Type", "Labels", "Meaning"], rows);
}

const routes = (wanted, heading) => (note) => {
  const found = operatorApi({ tasks: {}, env: { store: {} } }).routes.filter(({ method }) => method === wanted);
  const rows = found.map(({ path }) => [code(`/api${path}`)]);
  return table([wanted, heading], noted(note, rows));
};

const flagTable = (flags) => () =>
  table(
    ["Flag", "Meaning"],
    flags.map((flag) => [code(flag.flags), describeFlag(flag)]),
  );

export const REGIONS = {
  ...Object.fromEntries(
    program.commands.map((command) => [`errand ${command.name()}`, () => describeCommand(command)]),
  ),
  ...Object.fromEntries(Object.entries(SHARED_FLAGS).map(([name, flags]) => [name, flagTable(flags)])),
  settings,
  limits,
  errors,
  metrics,
  "card rules": rules(CARD_RULES),
  "agent rules": rules(PROBE_RULES),
  "GET routes": routes("GET", "Answer"),
  "POST routes": routes("POST", "Body and effect"),
};
