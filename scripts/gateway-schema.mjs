// Writes docs/gateway.schema.json from the built schema. Run `npm run build` before, and `npm run format` after.
import { writeFileSync } from "node:fs";
import { jsonSchema } from "../dist/integrations/gateway/schema.js";

writeFileSync(new URL("../docs/gateway.schema.json", import.meta.url), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
