import { expect, test } from "vitest";
import { describeCost } from "./cost.ts";
import { DELEGATION_EXTENSION } from "./delegation.ts";

test("a cost is told in plain digits, whether the task or its status reports it", () => {
  const metadata = { [DELEGATION_EXTENSION]: { cost: { USD: 2e-7, tokens: 3400 } } };
  const told = [{ metadata, status: {} }, { status: { message: { metadata } } }, { status: {} }].map(describeCost);
  expect(told).toEqual(["0.0000002 USD, 3400 tokens", "0.0000002 USD, 3400 tokens", ""]);
});
