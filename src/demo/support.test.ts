import { testAgent } from "errand/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MODES } from "../../test/support/agent.ts";
import { carrier } from "./carrier.ts";
import { logistics } from "./logistics.ts";
import { support } from "./support.ts";

const REQUEST = "My order has not arrived and I need it tomorrow";

describe.each(MODES)("support, %s", (_, mode) => {
  function open() {
    const agent = testAgent(support, { ...mode, agents: [logistics] });
    const book = vi.spyOn(carrier, "book");
    onTestFinished(() => {
      book.mockRestore();
      return agent.close();
    });
    const upToTheOffer = async (request) => agent.answer(await agent.send(request), "yes");
    return { agent, book, upToTheOffer };
  }

  test("passes up the address, presents the alternatives, and rebooks once after a yes", async () => {
    const { agent, book } = open();
    const asked = await agent.send(REQUEST);
    expect(asked.status).toMatch(/^Logistics asks:\nShould PKG-1042 still go to 12 Harbour Road/);

    const offered = await agent.answer(asked, "yes");
    expect(offered.artifacts.alternatives.text).toMatch(/2 days late.*express.*standard.*pick-up/s);
    expect(offered.status).toMatch(/^Shall I book express delivery tomorrow \(12 Harbour Road/);
    expect(book).not.toHaveBeenCalled();

    const done = await agent.answer(offered, "yes");
    expect(book).toHaveBeenCalledOnce();
    const booking = carrier.bookings.get(book.mock.calls[0][2]);
    expect(booking).toMatchObject({ parcel: "PKG-1042", kind: "express delivery" });
    expect([done.state, done.artifacts.result.text]).toEqual(["completed", expect.stringContaining(booking.reference)]);
    expect(done.task.metadata["urn:errand:delegation:v1"].cost).toEqual({ EUR: 14.5 });
  });

  test("offers the address that the customer gave Logistics", async () => {
    const { agent } = open();
    const asked = await agent.answer(await agent.send(REQUEST), "no");
    expect(asked.status).toBe("Logistics asks:\nWhere should it go instead?");
    expect((await agent.answer(asked, "7 Quay Street")).status).toContain("tomorrow (7 Quay Street)");
  });

  test.each([
    ["Where is my order?", "standard delivery in 3 days"],
    ["I need PKG-2077 tomorrow", "pick-up today (Midvale hub)"],
  ])("to %j it proposes %s", async (request, proposal) => {
    expect((await open().upToTheOffer(request)).status).toContain(proposal);
  });

  test("books nothing after a no, or after two hours of silence", async () => {
    const { agent, book, upToTheOffer } = open();
    expect((await agent.answer(await upToTheOffer(REQUEST), "no")).text).toContain("Nothing was booked");

    const offered = await upToTheOffer(REQUEST);
    await agent.advance("119m");
    expect((await agent.get(offered)).state).toBe("input-required");
    await agent.advance("1m");
    expect((await agent.get(offered)).text).toContain("The offer has lapsed");
    expect(book).not.toHaveBeenCalled();
  });

  test("rejects a parcel that Logistics does not know", async () => {
    const { state, status } = await open().agent.send("PKG-9 is late");
    expect([state, status]).toEqual(["rejected", expect.stringContaining("The sample ones are PKG-1042")]);
  });
});
