import { amount, type Cost } from "../../../protocol/delegation.ts";
import { text } from "../../../protocol/fields.ts";
import * as option from "../../../protocol/options.ts";

const entrySchema = option
  .object({
    amount: amount.optional(),
    currency: text.regex(/^[a-z]{3}$/i, 'must be a currency\'s code, such as "USD"').optional(),
    tokens: amount.optional(),
  })
  .refine(({ amount: given, currency }) => given === undefined || currency !== undefined, {
    path: ["currency"],
    error: "is needed with an amount",
  });

export function readCost(given: unknown): Cost {
  const { amount: money, currency = "", tokens } = option.parse(entrySchema, given, "The cost");
  return { ...(money && { [currency.toUpperCase()]: money }), ...(tokens && { tokens }) };
}
