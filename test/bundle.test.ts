/** What the build ships in place of its largest dependencies. Everything here runs dist/, never src/. */
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { importsOf, modulesIn, packageOf } from "../scripts/imports.mjs";
import { REDIS_CLIENTS } from "../scripts/vendor.mjs";
import { folder } from "./cli/folder.ts";
import { listen } from "./client/support/sockets.ts";
import { ROOT, start } from "./support/process.ts";

const DIST = join(ROOT, "dist");
const read = (path) => readFileSync(resolve(ROOT, path), "utf8");
const { dependencies, peerDependencies } = JSON.parse(read("package.json"));
const urlOf = (path) => JSON.stringify(pathToFileURL(resolve(DIST, path)).href);

async function run(script, env = {}) {
  const { code, stdout, stderr } = await start(process.execPath, ["--input-type=module", "-e", script], { env }).exited;
  expect(code, stderr).toBe(0);
  return stdout;
}

/** The demo goes on without its model providers, and no queue is on Redis. */
const OPTIONAL = ["@ai-sdk/anthropic", "@ai-sdk/openai", ...REDIS_CLIENTS];

/** The imports in a module or a declaration file, with its calls of `require` and its `import()` types. */
function specifiersIn(file) {
  const code = read(file);
  // In the bundle, a plain `require` is text in an error message or in generated code.
  const calls = file.includes("vendor") ? /\b__require\("([^"]+)"\)/g : /\brequire\("([^"]+)"\)/g;
  const others = code.matchAll(file.endsWith(".d.ts") ? /\bimport\("([^"]+)"\)/g : calls);
  return [...importsOf(file, code).map(({ specifier }) => specifier), ...[...others].map(([, name]) => name)];
}

test("dist/ imports every dependency, and no package or file that an install would lack", () => {
  const files = new Set([...modulesIn(DIST, ".js"), ...modulesIn(DIST, ".d.ts")]);
  const imported = new Set();
  const missing = [];
  for (const file of files) {
    for (const specifier of specifiersIn(file).filter((one) => !isBuiltin(one) && !OPTIONAL.includes(one))) {
      const name = packageOf(specifier);
      const path = join(dirname(file), file.endsWith(".d.ts") ? specifier.replace(/\.[jt]s$/, ".d.ts") : specifier);
      imported.add(name);
      if (
        !(name.startsWith(".")
          ? files.has(path)
          : name === "errand" || name in dependencies || name in peerDependencies)
      )
        missing.push(`${relative(ROOT, file)}: ${specifier}`);
    }
  }
  expect(missing).toEqual([]);
  expect(Object.keys(dependencies).filter((name) => !imported.has(name))).toEqual([]);
});

test("an install adds at most 106 packages", () => {
  // The root's own entry counts for Errand. `devOptional` marks an optional peer, which npm does not install.
  const installed = Object.values(JSON.parse(read("package-lock.json")).packages).filter(
    ({ dev, devOptional }) => !dev && !devOptional,
  );
  expect(installed.length).toBeGreaterThan(Object.keys(dependencies).length);
  expect(installed.length).toBeLessThanOrEqual(106);
});

test("the notices have the version and the licence text of a bundled library and of what it depends on", () => {
  const notices = read("dist/vendor/licenses.md");
  for (const name of ["@aws-sdk/client-s3", "@modelcontextprotocol/core", "bullmq", "msgpackr", "cross-spawn"]) {
    expect(notices).toContain(`## ${name} ${JSON.parse(read(`node_modules/${name}/package.json`)).version} (`);
    expect(notices).toContain(read(`node_modules/${name}/LICENSE`).trim());
  }
  // The MCP SDK's own files have these inside.
  for (const name of ["ajv", "fast-uri"]) expect(notices).toContain(`## ${name} `);
  expect(notices).toContain(read("node_modules/fast-uri/LICENSE").trim());
});

test("every file of the bundle loads, also those that few setups reach", async () => {
  const files = modulesIn(join(DIST, "vendor"), ".js");
  const script = `for (const url of [${files.map(urlOf)}]) console.log(typeof (await import(url)));`;
  expect(files.length).toBeGreaterThan(0);
  expect(await run(script)).toBe("object\n".repeat(files.length));
});

test("the bundled exporter sends spans as protobuf", async () => {
  const requests = [];
  const { url } = await listen(async (request, response) => {
    requests.push([request.url, request.headers["content-type"], String(await buffer(request))]);
    response.end();
  });
  const script = `const tracer = await (await import(${urlOf("telemetry/open-tracer.js")})).openTracer(process.env);
    tracer.start("the only span", {}).end();
    await tracer.close();`;
  await run(script, { OTEL_EXPORTER_OTLP_ENDPOINT: url });
  expect(requests).toEqual([["/v1/traces", "application/x-protobuf", expect.stringContaining("the only span")]]);
});

/** What STS answers to a pod that presents its token. */
const ROLE = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
  <AccessKeyId>pod</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>
  <Expiration>2999-01-01T00:00:00Z</Expiration>
  </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`;

// A container's role is in test/files/journey.test.ts.
test.each([
  ["profile", () => ({ AWS_PROFILE: "desk" })],
  ["pod", (dir) => ({ AWS_ROLE_ARN: "arn:aws:iam::1:role/a", AWS_WEB_IDENTITY_TOKEN_FILE: join(dir, "token") })],
])("the bundled S3 client signs with the credentials of its %s", async (key, variables) => {
  const signatures = [];
  const { url } = await listen((request, response) => {
    if (request.url.startsWith("/bucket/")) signatures.push(request.headers.authorization);
    request.resume().on("end", () => response.end(request.url === "/" ? ROLE : ""));
  });
  const dir = folder({ token: "jwt", keys: "[desk]\naws_access_key_id = profile\naws_secret_access_key = s\n" });
  const script = `const blobs = new (await import(${urlOf("store/files/s3-blobs.js")})).S3Blobs("bucket", "");
    await blobs.write("id", [Buffer.from("bytes")]);
    blobs.close();`;
  await run(script, {
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/^AWS_/.test(name) ? [[name, undefined]] : []))),
    AWS_ENDPOINT_URL: url,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: join(dir, "none"),
    AWS_SHARED_CREDENTIALS_FILE: join(dir, "keys"),
    ...variables(dir),
  });
  expect(signatures).toEqual([expect.stringContaining(`Credential=${key}/`)]);
});
