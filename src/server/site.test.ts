import { expect, test } from "vitest";
import { resolveSettings } from "./settings.ts";
import { Site } from "./site.ts";

function site(options) {
  return Object.assign(new Site(resolveSettings({ allowAnonymous: true, ...options }, {})), { grpcPort: 9998 });
}

test.each([
  ["0.0.0.0", "agents.example:8080", "http://agents.example:8080", "agents.example:9998"],
  ["0.0.0.0", "agents.example", "http://agents.example", "agents.example:9998"],
  ["::", "[2001:db8::1]:9999", "http://[2001:db8::1]:9999", "[2001:db8::1]:9998"],
  ["0.0.0.0", "0.0.0.0:9999", "http://127.0.0.1:9999", "127.0.0.1:9998"],
  ["0.0.0.0", "not a host", "http://127.0.0.1:9999", "127.0.0.1:9998"],
  ["[::]", undefined, "http://127.0.0.1:9999", "127.0.0.1:9998"],
  ["::1", "other.example", "http://[::1]:9999", "[::1]:9998"],
  ["192.0.2.7", "other.example", "http://192.0.2.7:9999", "192.0.2.7:9998"],
])("bound to %s and reached as %s, it is at %s", (host, origin, url, grpc) => {
  expect([site({ host }).url(origin), site({ host }).grpcAddress(origin)]).toEqual([url, grpc]);
});

test("a gRPC caller's authority gives the name, and not the HTTP port", () => {
  expect(site({ host: "0.0.0.0" }).url("agents.example:9998", true)).toBe("http://agents.example:9999");
});

test.each([
  ["https://agents.example/team", undefined],
  ["http://agents.example:8080", undefined],
  ["http://agents.example:9999", "agents.example:9998"],
  ["http://localhost:3000/a2a", "localhost:9998"],
])("with the public URL %s, gRPC is at %s", (publicUrl, grpc) => {
  const behind = site({ host: "0.0.0.0", publicUrl });
  expect([behind.url("other.example"), behind.grpcAddress("other.example")]).toEqual([publicUrl, grpc]);
});
