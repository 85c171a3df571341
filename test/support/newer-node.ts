import { requires } from "./requires.ts";

/** Node 22 or later: this one, or the program that `TEST_NODE_24` names. */
export function newerNode(context) {
  const program =
    process.env.TEST_NODE_24 ?? (Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : undefined);
  requires(context, { name: "Node 22 or later", present: program, install: "Name its program in TEST_NODE_24." });
  return program;
}
