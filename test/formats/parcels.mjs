// The agent that the requests in workspace.db were sent to.
import { defineAgent } from "errand";

export const PARCELS = defineAgent({
  name: "Parcels",
  description: "Finds a parcel",
  run: ({ input }) => `Parcel ${/\d+/.exec(input.text)} is in Oslo`,
});
