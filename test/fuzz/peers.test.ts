/** Whatever another agent says, its reader gets a result or one of Errand's errors. No request leaves the process. */
import { connect } from "errand/client";
import fc from "fast-check";
import { exportJWK, generateKeyPair } from "jose";
import { expect, test } from "vitest";
import { looksLikeCard, readCard } from "../../src/card/read.ts";
import { maskSecrets } from "../../src/card/secrets.ts";
import { verifyCard } from "../../src/card/signing/verify.ts";
import { checkAgent } from "../../src/check/check.ts";
import { cardLines } from "../../src/cli/card/view.ts";
import { discover } from "../../src/client/discovery/discovery.ts";
import { nodePlatform } from "../../src/client/node/platform.ts";
import { ResponseValidator } from "../../src/client/response-validator.ts";
import { CARDS, INTERFACES, ORIGIN } from "./support/cards.ts";
import { mutatedText } from "./support/mutations.ts";
import { mutatedReplies, repliesOn } from "./support/replies.ts";
import { fuzz, orRefused } from "./support/runs.ts";

const response = (body, type = "application/json", status = 200) =>
  new Response(body, { status, headers: { "content-type": type } });
const retry = { retries: 0, backoff: 1, patience: 1 };

/** Answers the first `most` requests with these texts, and later ones with an error that ends all following. */
function answering(texts, most) {
  let requests = 0;
  return async (_, { headers }) => {
    if (requests++ >= most) return response("", "text/plain", 403);
    if (!new Headers(headers).get("accept")?.includes("event-stream")) return response(texts.at(-1));
    return response(texts.map((text, at) => `id: ${at}\ndata: ${text}\n\n`).join(""), "text/event-stream");
  };
}

const cardWith = (chosen, streaming) => ({ ...CARDS[0], supportedInterfaces: [chosen], capabilities: { streaming } });

test("cards, as the client, `card get`, `card verify` and `check` read them", async () => {
  const key = { ...(await exportJWK((await generateKeyPair("ES256")).publicKey)), kid: "k" };
  const credentials = fc.constantFrom({}, { apiKey: "key" }, { oauth: { clientId: "a", clientSecret: "b" } });
  const cases = fc.tuple(mutatedText(CARDS), credentials);
  await fuzz(cases, { runs: 100, reaches: ["read", "refused"] }, ([text, given]) =>
    orRefused(async () => {
      const fetch = async (url) => (url.includes("agent-card.json") ? response(text) : response("{}", undefined, 403));
      const options = { fetch, retry, ...given };
      const discovery = await discover(nodePlatform, ORIGIN, options);
      const { json, card } = discovery;
      expect(looksLikeCard(card)).toBe(true);
      expect(cardLines(readCard(maskSecrets(json).masked), []).length).toBeGreaterThan(0);
      expect((await verifyCard(json, [key])).covered).toBeUndefined();
      const { findings } = await checkAgent(discovery, { offline: true });
      expect(findings.filter(({ rule, message, fix }) => !(rule && message && fix))).toEqual([]);
      const client = await connect(ORIGIN, options);
      expect(await orRefused(() => client.send("Hello")).finally(client.close)).toBe("refused");
      return "read";
    }),
  );
});

test.each(INTERFACES)("replies on $protocolBinding $protocolVersion, as the client reads them", async (chosen) => {
  const cases = fc.tuple(mutatedReplies(chosen), fc.boolean());
  await fuzz(
    cases,
    { runs: 150, reaches: ["completed", "failed", "replied", "refused"] },
    async ([texts, streaming]) => {
      const { protocolBinding: binding, protocolVersion: version } = chosen;
      const judge = new ResponseValidator({
        binding,
        version,
        method: version === "0.3" ? "message/stream" : "SendStreamingMessage",
      });
      const head = { url: ORIGIN, status: 200, type: "text/event-stream", headers: new Headers() };
      for (const text of texts) expect(judge.http(text, head).breaches).not.toContain("");

      const client = await connect(cardWith(chosen, streaming), { fetch: answering(texts, 1), retry });
      return orRefused(async () => (await client.send("Hello")).state).finally(client.close);
    },
  );
});

test("replies, as `check` reads them", async () => {
  const cases = fc
    .noBias(fc.constantFrom(...INTERFACES))
    .chain((one) => fc.tuple(fc.constant(one), mutatedReplies(one)));
  await fuzz(cases, { runs: 60, reaches: ["sent"] }, async ([chosen, texts]) => {
    const fuzzed = answering(texts, 6);
    const missing = JSON.stringify(repliesOn(chosen).at(-1)[0]);
    let sent = false;
    // Sound refusals let the probes get as far as their messages.
    const fetch = async (url, init) => {
      sent ||= String(init.body).includes("Dover");
      return sent ? fuzzed(url, init) : response(missing, undefined, chosen.protocolBinding === "JSONRPC" ? 200 : 404);
    };
    const card = { ...cardWith(chosen, true), securityRequirements: [] };
    const report = await checkAgent(await discover(nodePlatform, card, { fetch, retry }), { send: true });
    expect(report.findings.filter(({ rule, message, fix }) => !(rule && message && fix))).toEqual([]);
    return sent && "sent";
  });
});
