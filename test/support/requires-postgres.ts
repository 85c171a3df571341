/** Runs before each file of the PostgreSQL projects. */
import { beforeEach, inject } from "vitest";
import { INSTALL_POSTGRES } from "../../scripts/postgres.mjs";
import { requires } from "./requires.ts";

beforeEach((context) =>
  requires(context, { name: "PostgreSQL", present: inject("hasPostgres"), install: INSTALL_POSTGRES }),
);
