import { useState } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { issueKey } from "../components/format.ts";

export interface KeptCard {
  key: string;
  item: InboxItem;
  /** False once the inbox no longer lists it. */
  open: boolean;
}

/**
 * Every request that the page has shown, in the order in which it first did. One that ends keeps its place until
 * `clearClosed`, and a new one goes last, even for the same issue. So no card ever takes another's place.
 */
export function useKeptCards(items: readonly InboxItem[] | undefined): { cards: KeptCard[]; clearClosed(): void } {
  const [kept, setKept] = useState<{ from?: readonly InboxItem[]; cards: KeptCard[] }>({ cards: [] });
  if (items && items !== kept.from) {
    const cards = new Map(kept.cards.map((card) => [card.key, { ...card, open: false }]));
    for (const item of items) cards.set(keyOf(item), { key: keyOf(item), item, open: true });
    setKept({ from: items, cards: [...cards.values()] });
  }
  return { cards: kept.cards, clearClosed: () => setKept({ ...kept, cards: kept.cards.filter(({ open }) => open) }) };
}

/** A problem's button acts on the first issue that it holds up, so with another issue it is another request. */
function keyOf(item: InboxItem): string {
  if (item.scope === undefined) return `${issueKey(item)} ${item.request_id} ${item.for}`;
  return item.buttons.length > 0 ? `${item.scope} ${issueKey(item)}` : item.scope;
}
