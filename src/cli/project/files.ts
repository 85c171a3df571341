/** The files of a new project. The folder's name appears in them only as a JSON string or as a package name. */

import { type Manifest, packageName, prettyJson } from "../../generator/manifest.ts";
import { TEMPLATES, type Template } from "./templates.ts";

const TOOLS = ["@types/node", "typescript", "vitest"];

const readme = (name: string, tarball: string, { say, key }: Template): string => `# ${name}

An A2A agent on Errand. The agent is in \`agent.ts\`, and its test in \`agent.test.ts\`.

\`\`\`sh
npm install
npm test
${key ? `cp .env.example .env   # and put your ${key} in it\n` : ""}npm run dev    # serves it with the workbench beside it, and reloads on save
npm start      # serves it on http://127.0.0.1:9999
npm run chat   # in another terminal; ${say}
\`\`\`

Its tasks are kept in \`.errand/\`, so a question is still open after a restart. The key to the store's secrets is there
too, in \`errand.db.key\`: keep a copy of it apart from your backups.

For settings and secrets, copy \`.env.example\` to \`.env\`. With \`A2A_TOKEN\` set, chat with
\`npm run chat -- --auth "Bearer <token>"\`.

Errand is on no registry, so a copy of it is in \`${tarball}\`: commit that too.
Its manual starts at \`node_modules/errand/docs/README.md\`.
`;

const ENV_EXAMPLE = `# Copy this file to .env, which git ignores. A variable that is set in the environment wins.

# What callers must send as a bearer token; \`openssl rand -hex 32\` makes one. With none, only this machine is served.
A2A_TOKEN=

# HOST=0.0.0.0
# PORT=9999
# PUBLIC_URL=https://agents.example.com

# PostgreSQL needs a key for the store's secrets. Make it as you do the token.
# ERRAND_STORE=postgres://errand@db.example.com/errand
# ERRAND_ENCRYPTION_KEY=
`;

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "nodenext",
    types: ["node"],
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
  },
};

export function projectFiles(
  folderName: string,
  errand: Manifest,
  tarball: string,
  template: Template = TEMPLATES.steps,
): Record<string, string> {
  const name = packageName(folderName);
  // An agent's id is made from the letters and digits in its name.
  const title = /[\p{L}\p{N}]/u.test(folderName) ? folderName.trim() : name;
  const versionsOf = (packages: string[]): object =>
    Object.fromEntries(packages.map((one) => [one, errand.devDependencies[one] ?? errand.dependencies[one]]));
  return {
    "package.json": prettyJson({
      name,
      private: true,
      type: "module",
      engines: errand.engines,
      scripts: {
        dev: "errand dev agent.ts",
        start: "errand serve agent.ts",
        chat: "errand chat http://127.0.0.1:9999",
        test: "vitest run",
        typecheck: "tsc",
      },
      allowScripts: errand.allowScripts,
      dependencies: { [errand.name]: `file:${tarball}`, ...versionsOf(template.packages) },
      devDependencies: versionsOf(TOOLS),
    }),
    "tsconfig.json": prettyJson(TSCONFIG),
    "agent.ts": template.agent(JSON.stringify(title)),
    "agent.test.ts": template.test,
    "README.md": readme(name, tarball, template),
    ".gitignore": "node_modules/\n.errand/\n.env\n*.key\n",
    ".env.example": ENV_EXAMPLE + (template.key ? `\n# For the model.\n${template.key}=\n` : ""),
  };
}
