import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { hasProgram, requires } from "./requires.ts";

const absent = { name: "Widget", present: false, install: "Run: apt-get install widget" };
const LINE = "Widget is not installed. Run: apt-get install widget";
let skip;

beforeEach(() => {
  skip = vi.fn();
});
afterEach(() => {
  vi.unstubAllEnvs();
});

test.each(["true", undefined])("what is present lets the test run, with CI=%s", (ci) => {
  vi.stubEnv("CI", ci);
  requires({ skip }, { ...absent, present: true });
  expect(skip).not.toHaveBeenCalled();
});

test.each([undefined, "false"])("what is absent skips it and says how to install, with CI=%s", (ci) => {
  vi.stubEnv("CI", ci);
  requires({ skip }, absent);
  expect(skip).toHaveBeenCalledWith(LINE);
});

test.each([undefined, [process.platform]])("what is absent fails it under CI=true (platforms: %s)", (platforms) => {
  vi.stubEnv("CI", "true");
  expect(() => requires({ skip }, { ...absent, platforms })).toThrow(LINE);
});

test("what this platform cannot have is skipped under CI=true too", () => {
  vi.stubEnv("CI", "true");
  requires({ skip }, { ...absent, platforms: ["another"] });
  expect(skip).toHaveBeenCalledWith(LINE);
});

test("hasProgram tells a program from a name that is none", () => {
  expect([hasProgram(process.execPath), hasProgram("errand-no-such-program")]).toEqual([true, false]);
});
