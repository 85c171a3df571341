/**
 * Import this first. Otherwise Zod tries `eval` for its first schema, which the page's Content Security Policy forbids.
 */
import { z } from "zod";

z.config({ jitless: true });
