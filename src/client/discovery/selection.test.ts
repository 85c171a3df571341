import { expect, test } from "vitest";
import { parseSettings } from "../settings.ts";
import { addressOf, checkAddress, chooseInterface } from "./selection.ts";

const on = (protocolBinding, protocolVersion = "1.0", url = "https://agent.example") => ({
  url,
  protocolBinding,
  protocolVersion,
});
const grpcAt = (url) => on("GRPC", "1.0", url);
const OFFERED = [
  on("SOAP"),
  on("JSONRPC", "2.0"),
  on("GRPC", "0.3"),
  on("HTTP+JSON"),
  on("JSONRPC", "0.3"),
  on("JSONRPC"),
];
const choose = (supportedInterfaces, options = {}) =>
  chooseInterface({ name: "A", supportedInterfaces }, parseSettings(options), undefined);

test.each([
  [{}, on("HTTP+JSON")],
  [{ transport: "jsonrpc" }, on("JSONRPC", "0.3")],
  [{ transport: "jsonrpc", a2aVersion: "1.0" }, on("JSONRPC")],
  [{ a2aVersion: "0.3" }, on("JSONRPC", "0.3")],
])("%o takes the first interface that fits", (options, expected) => {
  expect(choose(OFFERED, options)).toEqual(expected);
});

test("a version that the card does not list is never tried unasked", () => {
  expect(() => choose(OFFERED, { transport: "grpc" })).toThrow("GRPC was asked for");
  expect(() => choose([on("JSONRPC", "0.1")])).toThrow("set a2aVersion");
  expect(choose([on("JSONRPC", "0.1")], { a2aVersion: "0.3" })).toEqual(on("JSONRPC", "0.3"));
});

test("0.2 is called as 0.3, unless the card offers something newer", () => {
  expect(choose([on("JSONRPC", "0.2")])).toEqual(on("JSONRPC", "0.3"));
  expect(choose([on("JSONRPC", "0.2"), on("HTTP+JSON", "1.0")])).toEqual(on("HTTP+JSON", "1.0"));
});

test.each([
  ["agent.example:50051", false, "http://agent.example:50051"],
  ["agent.example:50051", true, "https://agent.example:50051"],
  ["agent.example:443", false, "https://agent.example"],
  ["[::1]:50051", false, "http://[::1]:50051"],
  ["http://agent.example:50051", true, "http://agent.example:50051"],
  ["https://agent.example", false, "https://agent.example"],
])("the gRPC address %s (TLS in use: %s) is %s", (url, secure, origin) => {
  expect(addressOf(grpcAt(url), secure).origin).toBe(origin);
});

test.each([
  "https://agent.example:443/a2a",
  "agent.example:50051/a2a",
  "https://agent.example?x=1",
  "agent.example",
  "agent.example:99999",
  "grpc://agent.example:50051",
  "unix:///run/agent.sock",
  "0.0.0.0:50051",
  "[::]:50051",
  "https://ann:hush@agent.example",
])("the gRPC address %s is refused", (url) => {
  expect(() => addressOf(grpcAt(url), false)).toThrow(
    expect.objectContaining({ code: "INVALID_CARD", message: expect.not.stringContaining("hush") }),
  );
});

test.each([
  ["https://agent.example", "https://agent.example:443/rpc", {}, true],
  ["http://localhost:9999", "http://127.0.0.1:9999", {}, true],
  ["https://agent.example", "http://agent.example", {}, false],
  ["https://agent.example", "https://agent.example:8443", {}, false],
  ["https://agent.example", "https://api.agent.example", {}, false],
  ["https://agent.example", "https://agent.example.other.example", {}, false],
  ["https://agent.example", "https://other.example/rpc", { allowOrigins: ["https://other.example/"] }, true],
  ["https://agent.example", "http://other.example", { allowOrigins: ["https://other.example"] }, false],
  ["https://agent.example", "https://agent.example:50051", { transport: "grpc" }, true],
  ["https://agent.example", "http://agent.example:50051", { transport: "grpc" }, false],
  ["https://agent.example", "https://other.example:50051", { transport: "grpc" }, false],
])("credentials for %s may go to %s with %o: %s", (named, address, options, allowed) => {
  const settings = parseSettings({ auth: "Bearer t", ...options });
  const check = () => checkAddress(new URL(address), on("JSONRPC"), new URL(named), settings);
  if (allowed) expect(check).not.toThrow();
  else expect(check).toThrow("your credentials were not sent");
});
