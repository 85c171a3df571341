/** A quiet caller of its own, whose tasks must all complete whatever else goes on. */
import { neighbour } from "./neighbour.mjs";

const EVERY = 500;
/** After this it tries again, and may then reach another replica. */
const ANSWER_WITHIN = 2000;

/** Writes each task into `history.witness`. Returns the function that stops it. */
export function startWitness(history, options) {
  const { send } = neighbour(options, ANSWER_WITHIN);
  const timer = setInterval(() => {
    const entry = { from: Date.now() };
    history.witness.push(entry);
    send({ scene: "quick" }).then(
      ({ status }) => Object.assign(entry, { to: Date.now(), state: status.state }),
      (error) => Object.assign(entry, { to: Date.now(), state: error.message }),
    );
  }, EVERY);
  return () => clearInterval(timer);
}
