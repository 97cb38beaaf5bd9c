import type { SummaryRow } from "../../ports/store.ts";
import type { Project } from "../wiring/project.ts";
import { type Card, cardOf } from "./board.ts";

const RESULTS = 50;

/** Issues of any age whose number is the query, or whose title and labels hold all its words. Newest first. */
export async function search({ name, store }: Project, query: string): Promise<Card[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ number, title, labels }: SummaryRow): boolean => {
    const text = `#${number} ${title} ${labels.join(" ")}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (await store.journals.summaries(name, 0)).filter(matches).slice(-RESULTS).reverse().map(cardOf);
}
