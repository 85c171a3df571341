/** Made-up parcels for the logistics agent. */
export interface Parcel {
  id: string;
  contents: string;
  address: string;
  daysLate: number;
  scans: string[];
  cause: string;
  alternatives: Alternative[];
}

export interface Alternative {
  kind: string;
  /** Default: the parcel's address. */
  where?: string;
  inDays: number;
  /** What the carrier charges the shop, in euros. */
  fee: number;
}

export const PARCELS: readonly Parcel[] = [
  {
    id: "PKG-1042",
    contents: "Replacement pump seals",
    address: "12 Harbour Road, Northport",
    daysLate: 2,
    scans: ["Collected in Easton", "Sorted at the Midvale hub", "Held at the Northport depot"],
    cause: "the ferry to Northport was cancelled in a storm",
    alternatives: [
      { kind: "express delivery", inDays: 1, fee: 14.5 },
      { kind: "standard delivery", inDays: 3, fee: 4 },
      { kind: "pick-up", where: "Northport depot", inDays: 0, fee: 0 },
    ],
  },
  {
    id: "PKG-2077",
    contents: "Exhibition catalogues",
    address: "4 Mill Lane, Westfield",
    daysLate: 4,
    scans: ["Collected in Northport", "Sorted at the Midvale hub", "Sent to Southgate", "Returned to the Midvale hub"],
    cause: "its label was torn, and it was put on the wrong lorry",
    alternatives: [
      { kind: "express delivery", inDays: 2, fee: 14.5 },
      { kind: "pick-up", where: "Midvale hub", inDays: 0, fee: 0 },
    ],
  },
  {
    id: "PKG-3310",
    contents: "Seed trays",
    address: "88 Orchard Way, Southgate",
    daysLate: 1,
    scans: ["Collected in Westfield", "Out for delivery in Southgate", "Returned to the Southgate depot"],
    cause: "nobody was there to sign for it",
    alternatives: [
      { kind: "evening delivery", inDays: 1, fee: 9 },
      { kind: "pick-up", where: "Southgate depot", inDays: 0, fee: 0 },
    ],
  },
];
