/** By nearest rank, so the result is always one of the values. */
export function percentile(values, percent) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.ceil((sorted.length * percent) / 100) - 1];
}

export function median(values) {
  return percentile(values, 50);
}

/**
 * Each subject's results, one a round. The order flips every round, so that a drift in the machine favours none.
 * No round starts after `timeLimitMs`.
 */
export async function alternate(rounds, subjects, trial, timeLimitMs = Infinity) {
  const start = performance.now();
  const entries = subjects.map((subject) => ({ subject, results: [] }));
  for (let round = 0; round < rounds && performance.now() - start < timeLimitMs; round++) {
    for (const { subject, results } of round % 2 === 0 ? entries : entries.toReversed()) {
      results.push(await trial(subject));
    }
  }
  return entries.map(({ results }) => results);
}
