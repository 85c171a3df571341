/** Imported first: zod would else try `eval` as the first schema is made, which the page's policy forbids. */
import { z } from "zod";

z.config({ jitless: true });
