import { v5, v7 } from "uuid";
import { expect, test } from "vitest";
import { operationId } from "./operation.ts";

test("an operation's id is the UUID of version 5 that earlier releases gave it", () => {
  const taskId = v7();
  const keys = Array.from({ length: 64 }, (_, index) => `step:${"Zoë 😀".repeat(index)}#${index}`);
  expect(keys.map((key) => operationId(taskId, key))).toEqual(keys.map((key) => v5(key, taskId)));
});
