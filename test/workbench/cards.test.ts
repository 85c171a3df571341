import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { verifyCard } from "../../src/card/signing/verify.ts";
import { newDemoKey } from "../../src/demo/signing-key.ts";
import { CARD_PATH, mockServer } from "../client/support/mock.ts";
import { violations } from "../support/browser.ts";
import { onDisk, openApp, workbenchForTest } from "./support.ts";

test("a card is edited and signed, and a verdict belongs to the card that is shown", {
  timeout: 180_000,
}, async (context) => {
  const workbench = await workbenchForTest();
  const app = await openApp(context, workbench);
  const { page, click, show, sees, field } = app;
  const { jwk } = newDemoKey();
  const { d, ...publicKey } = jwk;
  const bodies = [];
  page.on("request", (request) => bodies.push(request.postData()));
  const findings = app.region("Findings of the edited card");

  await click("New request");
  await show("Agent Card");
  await click("Write a new card");
  await sees(/Nothing is wrong/, findings);
  const text = await app.textIn("The card to edit");
  for (const [edited, finding] of [
    ["{", /This is not JSON/],
    [text.replace('"name"', '"version": "2", "name"'), /The key "version" is there twice/],
    [text.replace('"version"', '"versoin"'), /version: It is required/],
  ]) {
    await app.write("The card to edit", edited);
    await sees(finding, findings);
  }
  await page.locator(".cm-lintRange").first().waitFor();
  await click("Discard the edits");
  await click("Undo");
  await page.reload();
  await sees(/version: It is required/, findings);
  expect(await violations(page)).toEqual([]);

  await app.write("The card to edit", text);
  await click("Sign…");
  await field("Private key (JWK)").fill(JSON.stringify(publicKey));
  await click("Sign");
  await sees(/exactly one private key/, app.dialog);
  const buffer = Buffer.from(`\uFEFF${JSON.stringify(jwk, null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`);
  await field("Choose a key file").setInputFiles({ name: "key.json", mimeType: "application/json", buffer });
  await expect.poll(() => field("Private key (JWK)").inputValue()).toContain(d);
  await click("Sign");
  await app.button("Copy the public key").waitFor();
  const signed = JSON.parse(readFileSync((await app.download("Download the card")).path, "utf8"));
  expect((await verifyCard(signed, [publicKey])).status).toBe("valid");
  await expect.poll(() => onDisk(workbench, page)).toContain(signed.signatures[0].signature);
  const kept = [await onDisk(workbench, page), await page.evaluate(() => JSON.stringify(sessionStorage)), ...bodies];
  expect(kept.join()).not.toContain(d);
  await app.write("The card to edit", { ...signed, name: "Forged" });
  await sees(/has changed since it was signed/, findings);

  const cards = { [CARD_PATH]: signed, "/forged.json": { ...signed, name: "Forged" } };
  const mock = await mockServer((call) => {
    const card = cards[call.method.slice("GET ".length)];
    call.send(card ? 200 : 404, card);
  });
  const fetchCard = async (url) => {
    await field("Agent Card URL").fill(url);
    await click("Fetch public Agent Card");
  };
  const verify = async (verdict) => {
    await click("Verify signature");
    await field("Public keys (JWKS)").fill(JSON.stringify(publicKey));
    await click("Verify");
    await sees(verdict);
    await click("Close");
    await show("Conversation");
    await show("Agent Card");
    await sees(verdict);
  };
  await fetchCard(`${mock.url}/forged.json`);
  await verify(/Signature invalid/);
  await page.reload();
  await sees(/Signature invalid/);
  await fetchCard(new URL(mock.url).host);
  await sees(/My agent\s+version 1.0.0\s+Signed, not verified/);
  await verify(/Signature valid/);
  await fetchCard(`${mock.url}/missing.json`);
  await sees(/404/, page.getByRole("alert").first());
  expect(await page.locator(".card-head").count()).toBe(0);
});
