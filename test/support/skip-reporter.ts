/** Ends a run with the number of tests that were skipped for each reason, such as a missing program. */
export class SkipReporter {
  onTestRunEnd(modules) {
    const counts = new Map();
    for (const test of modules.flatMap(({ children }) => [...children.allTests("skipped")])) {
      const { note } = test.result();
      if (note) counts.set(note, (counts.get(note) ?? 0) + 1);
    }
    for (const [reason, count] of counts) console.log(`Skipped ${count} ${count === 1 ? "test" : "tests"}: ${reason}`);
  }
}
