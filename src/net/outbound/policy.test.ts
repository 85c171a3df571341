import { describe, expect, test } from "vitest";
import { allowRules, OutboundPolicy } from "./policy.ts";

const fault = (url, ...settings) => new OutboundPolicy(...settings).fault(new URL(url));
const admits = (url, address, ...settings) => new OutboundPolicy(...settings).admits(new URL(url), address);

describe("by default", () => {
  test.each([
    ..."127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 127.0.0.1. ①②⑦.0.0.1 %31%32%37.0.0.1 0 0.0.0.0".split(
      " ",
    ),
    ..."10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 168.63.129.16".split(
      " ",
    ),
    ..."[::1] [::] [::ffff:127.0.0.1] [::ffff:a00:1] [::127.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1] [fd00::1] [fe80::1]".split(
      " ",
    ),
    ..."localhost LOCALHOST. app.localhost".split(" "),
  ])("https://%s is refused with no lookup", (host) => {
    expect(fault(`https://${host}/hook`)).toEqual(expect.any(String));
  });

  test.each(["http://hooks.example", "ftp://hooks.example", "https://ann:word@hooks.example", "data:,x"])(
    "%s is refused",
    (url) => {
      expect(fault(url)).toEqual(expect.any(String));
    },
  );

  test.each(["hooks.example:8443", "93.184.216.34", "[2606:2800:220:1::1]", "[64:ff9b::5db8:d822]"])(
    "https://%s passes",
    (host) => {
      expect(fault(`https://${host}/hook`)).toBeUndefined();
    },
  );

  test("a name is only as good as the address that it resolves to", () => {
    const addresses = ["93.184.216.34", "10.0.0.1", "::ffff:10.0.0.1", "fe80::1%eth0"];
    expect(addresses.map((address) => admits("https://hooks.example", address))).toEqual([true, false, false, false]);
  });
});

describe("the list", () => {
  const allow = ["10.1.0.0/16", "Hooks.Internal", "*.corp.example", "[::1]"];

  test.each([
    ["http://10.1.2.3", "10.1.2.3", true],
    ["http://[::1]:8080", "::1", true],
    ["http://other.example", "::ffff:10.1.2.3", true],
    ["http://hooks.internal.", "192.168.0.1", true],
    ["http://a.b.corp.example", "192.168.0.1", true],
    ["https://10.2.0.1", "10.2.0.1", false],
    ["https://evilcorp.example", "192.168.0.1", false],
    ["https://hooks.internal.example", "192.168.0.1", false],
    ["http://other.example", "93.184.216.34", false],
  ])("%s at %s: %s", (url, address, expected) => {
    expect(fault(url, allow) === undefined && admits(url, address, allow)).toBe(expected);
  });

  test("is all that a strict policy admits", () => {
    expect(admits("https://other.example", "93.184.216.34", allow)).toBe(true);
    expect(admits("https://other.example", "93.184.216.34", allow, true)).toBe(false);
    expect(fault("https://other.example", ["hooks.internal"], true)).toEqual(expect.any(String));
    expect(admits("https://hooks.internal", "93.184.216.34", allow, true)).toBe(true);
  });

  test.each(["", "*", "10", "010.0.0.1", "10.0.0.0/33", "http://hooks.example", "hooks.example:8080"])(
    "takes no %j",
    (rule) => {
      expect(allowRules.safeParse([rule]).error.message).toContain("10.0.0.0/8");
    },
  );
});
