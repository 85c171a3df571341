/** The outside world of the story's tools. */
export const callShop = (tool) => async (input) =>
  (await fetch(process.env.SHOP_URL, { method: "POST", body: JSON.stringify({ tool, ...input }) })).text();
