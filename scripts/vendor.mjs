// Bundles the large libraries into dist/vendor/, and points the compiled modules at those copies.
// docs/internals/package.md says which libraries may be bundled, and why.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { build } from "rolldown";
import { importsOf, modulesIn, packageOf } from "./imports.mjs";

const BUNDLED = /^(@aws-sdk\/|@modelcontextprotocol\/|@opentelemetry\/(?!api$)|(bullmq|diff|fflate)$)/;
/** BullMQ requires these only for a queue on Redis, and Errand's are on PostgreSQL. */
export const REDIS_CLIENTS = ["ioredis", "@valkey/valkey-glide"];
const VENDOR = join("dist", "vendor");
const ENTRY = "\0entry:";

export async function bundleLibraries() {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const used = redirectImports();
  const { output } = await build({
    input: Object.fromEntries([...used.keys()].map((specifier) => [fileNameOf(specifier), ENTRY + specifier])),
    platform: "node",
    external: (specifier) => packageOf(specifier) in dependencies || REDIS_CLIENTS.includes(specifier),
    // Only a library's ES modules can be tree-shaken.
    resolve: { mainFields: ["module", "main"] },
    // Otherwise msgpackr looks for its native addon, which is not shipped.
    transform: { define: { "process.env.MSGPACKR_NATIVE_ACCELERATION_DISABLED": '"true"' } },
    plugins: [entriesFor(used)],
    // A warning, such as of an import that was not found, would be a crash at run time.
    onLog: (level, log, handle) => handle(level === "warn" ? "error" : level, log),
    checks: { pluginTimings: false },
    output: {
      dir: VENDOR,
      chunkFileNames: "shared/[name]-[hash].js",
      // Errors take their names from their classes.
      keepNames: true,
      comments: { legal: true, annotation: false, jsdoc: false },
    },
  });
  writeFileSync(join(VENDOR, "licenses.md"), notices(output.flatMap((chunk) => chunk.moduleIds)));
}

const fileNameOf = (specifier) => specifier.replace("@", "").replaceAll("/", "-");

/** Rewrites each import of a bundled library in dist/. Returns the names that are imported from each. */
function redirectImports() {
  const used = new Map();
  for (const file of modulesIn("dist", ".js")) {
    let code = readFileSync(file, "utf8");
    const imports = importsOf(file, code).filter(({ specifier }) => BUNDLED.test(specifier));
    // From the end, so that the earlier positions still hold.
    for (const { specifier, names, start, end } of imports.sort((a, b) => b.start - a.start)) {
      used.set(specifier, new Set([...(used.get(specifier) ?? []), ...names]));
      const path = relative(dirname(file), join(VENDOR, `${fileNameOf(specifier)}.js`)).replaceAll(sep, "/");
      code = `${code.slice(0, start)}"${path.startsWith(".") ? path : `./${path}`}"${code.slice(end)}`;
    }
    if (imports.length > 0) writeFileSync(file, code);
  }
  return used;
}

/** An entry exports only the names that Errand imports, so that the rest of its library is left out. */
function entriesFor(used) {
  const filter = { id: /^\0entry:/ };
  const load = (id) => {
    const specifier = id.slice(ENTRY.length);
    const names = [...used.get(specifier)];
    return names.map((name) => `export ${name === "*" ? name : `{ ${name} }`} from "${specifier}";`).join("\n");
  };
  return { name: "entries", resolveId: { filter, handler: (id) => id }, load: { filter, handler: load } };
}

/** The name, version and licence of each package that has code in the bundle. Equal texts stand once. */
function notices(moduleIds) {
  const folders = moduleIds.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []);
  const packages = new Map([...moduleIds.flatMap(inlinedIn), ...folders.map((folder) => [folder, undefined])]);
  const byText = new Map();
  for (const folder of [...packages.keys()].sort()) {
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const { name, license } = manifest;
    const version = packages.get(folder) ?? manifest.version;
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const text = files.map((file) => readFileSync(join(folder, file), "utf8").trim()).join("\n\n");
    byText.set(text, [...(byText.get(text) ?? []), `## ${name} ${version} (${license})`]);
  }
  const sections = [...byText].map(
    ([text, headings]) =>
      `${headings.join("\n")}\n\n${text || "These packages ship no licence file. Their licence's standard text applies."}`,
  );
  return `# Bundled libraries\n\n${sections.join("\n\n")}\n`;
}

/** The MCP SDK's files contain other packages. For each, returns the folder of a copy that has its licence, and its version. */
function inlinedIn(id) {
  if (!id.includes("@modelcontextprotocol") || id.startsWith(ENTRY)) return [];
  const regions = readFileSync(id, "utf8").matchAll(/^\/\/#region .*\.pnpm\/(@?[^@]+)@([\d.]+)/gm);
  return Array.from(regions, ([, name, version]) => [join("node_modules", name.replace("+", "/")), version]);
}
