// Writes the reports in api/ from dist/. With --check it writes nothing, and exits 1 if one is out of date.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { createProgram } from "../dist/cli/program.js";
import { cliReport } from "./cli-report.mjs";

const root = join(import.meta.dirname, "..");
const packageJsonFullPath = join(root, "package.json");
const entries = Object.entries(JSON.parse(readFileSync(packageJsonFullPath)).exports).filter(([, { types }]) => types);
const reportTempFolder = mkdtempSync(join(tmpdir(), "errand-api-"));

const configs = entries.map(([name, { types }]) =>
  ExtractorConfig.prepare({
    packageJsonFullPath,
    configObjectFullPath: undefined,
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: join(root, types),
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions: { module: "nodenext", types: ["node"], skipLibCheck: true } } },
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: name.replace(/^\.\/?/, "").replace("/", "-") || "errand",
        reportFolder: join(root, "api"),
        reportTempFolder,
      },
      messages: {
        extractorMessageReporting: { default: { logLevel: "none" } },
        tsdocMessageReporting: { default: { logLevel: "none" } },
      },
    },
  }),
);
const additionalEntryPoints = configs.map((config) => config.mainEntryPointFilePath);
const compilerState = CompilerState.create(configs[0], { additionalEntryPoints });
const localBuild = !process.argv.includes("--check");
const results = configs.map((config) => Extractor.invoke(config, { compilerState, localBuild }));
rmSync(reportTempFolder, { recursive: true });

const [cliPath, cli] = [join(root, "api/cli.md"), cliReport(createProgram())];
if (localBuild) writeFileSync(cliPath, cli);

if (results.some(({ succeeded }) => !succeeded) || readFileSync(cliPath, "utf8") !== cli) {
  console.error("The public API has changed. If that is meant, and breaks no program, run: npm run api");
  process.exitCode = 1;
}
