import type { IssueRef } from "../domain/issue.ts";

/** Those who wait for a slot: the lowest issue number first and, among equals, whoever came first. */
export class Line<Item extends { issue: IssueRef }> {
  readonly #items: Item[] = [];

  add(item: Item): void {
    this.#items.splice(this.#countBelow(item.issue.number + 1), 0, item);
  }

  delete(item: Item): void {
    const index = this.#items.indexOf(item, this.#countBelow(item.issue.number));
    if (index >= 0) this.#items.splice(index, 1);
  }

  take(): Item | undefined {
    return this.#items.shift();
  }

  #countBelow(number: number): number {
    let [low, high] = [0, this.#items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#items[middle]?.issue.number ?? number) < number) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
