/** Made-up documents about the town of Northport, and what the research agents share to read them. */

/** By shelf, and then by name. */
const DOCUMENTS: Record<string, Record<string, string>> = {
  reports: {
    "harbour-survey": `The ferry is cancelled when a storm drives waves of over two metres across the harbour mouth.
      Silt has made the channel a metre shallower since it was last dredged. At low tide only the smaller of the two
      ferries can reach the quay.`,
    "freight-review": `Four parcels in five reach Northport by ferry. Each cancelled crossing delays about 300 parcels
      by a day or more. The road over the pass takes five hours, and is closed to lorries in winter.`,
  },
  minutes: {
    "council-march": `The council heard that storms cancelled 41 ferry crossings last winter. It voted to lengthen the
      breakwater by 120 metres. Work on the breakwater is to begin in May and take two years.`,
    "council-june": `The breakwater will cost 6 million euros, of which the region pays half. A plan to dredge the
      channel was put off for a year. The lighthouse will be painted in August.`,
  },
  news: {
    "gazette-january": `The ferry stayed in port for three days of storm this week, as its ramp cannot be lowered in a
      swell. Shops ran short of bread and milk. Parcels filled the depot to the roof.`,
    "gazette-july": `Fishers fear that a longer breakwater will trap more silt in the channel. Puffins have nested on
      the north cliff for the first time in thirty years. Wardens counted twelve pairs of puffins.`,
  },
};

const COMMON = new Set(
  `a about an and are as at be by can did do does for from has have how in is it its many much of on or that the there
  this to was were what when where which who why will with`.split(/\s+/),
);

export type Passage = { text: string; source: string };

export const SHELVES: readonly string[] = Object.keys(DOCUMENTS);

/** Each sentence of each document on the shelf. */
export function passagesOn(shelf: string): Passage[] {
  return Object.entries(DOCUMENTS[shelf] ?? {}).flatMap(([source, document]) =>
    document.split(/(?<=\.)\s+/).map((sentence) => ({ text: sentence.replace(/\s+/g, " "), source })),
  );
}

/** The words that carry meaning, stemmed just enough for "ferries" to find "ferry". */
function termsOf(text: string): string[] {
  const words = (text.toLowerCase().match(/[\p{L}\d]{2,}/gu) ?? []).filter((word) => !COMMON.has(word));
  return [...new Set(words.map((word) => word.replace(/ies$/, "y").replace(/(?<=...)(ing|ed|es|e|s)$/, "")))];
}

/** The terms that two texts have in common. */
export function sharedTerms(a: string, b: string): string[] {
  const others = new Set(termsOf(b));
  return termsOf(a).filter((term) => others.has(term));
}
