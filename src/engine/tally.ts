/** A count for each key, and their sum. A key whose count is zero is removed. */
export class Tally extends Map<string, number> {
  total = 0;

  add(key: string, change: number): void {
    const count = (this.get(key) ?? 0) + change;
    this.total += change;
    if (count === 0) this.delete(key);
    else this.set(key, count);
  }
}
