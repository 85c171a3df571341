/** A frame of a function that is running, and is neither Node's nor V8's. */
const OWN_FRAME = /^\s+at (?!async )(?!.*\bnode:).*:\d+/m;

/** Whether the stack above `callee` has a frame that is not Node's. Reading the stack takes a few microseconds. */
export function isAgentsCode(callee: (...given: never[]) => void): boolean {
  const trace = { stack: "" };
  Error.captureStackTrace(trace, callee);
  return OWN_FRAME.test(trace.stack);
}
