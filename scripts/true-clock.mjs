/** The machine's time, also in a process that has loaded skewed-clock.mjs. */
export const trueNow = Date.now;
