import type { IssueRef } from "../domain/issue.ts";

interface Waiting {
  issue: IssueRef;
  priority: number;
}

/** One repository's issues that wait for one kind of slot: the most urgent first and, among equals, the oldest. */
export class Line<Item extends Waiting> {
  readonly #items: Item[] = [];

  get first(): Item | undefined {
    return this.#items[0];
  }

  add(item: Item): void {
    this.#items.splice(this.#placeOf(item), 0, item);
  }

  delete(item: Item): void {
    const index = this.#placeOf(item);
    if (this.#items[index] === item) this.#items.splice(index, 1);
  }

  #placeOf({ issue, priority }: Waiting): number {
    let [low, high] = [0, this.#items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const other = this.#items[middle];
      if (other && (other.priority - priority || other.issue.number - issue.number) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
