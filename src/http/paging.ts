import type { Reply } from "./send.ts";

export type Page<T> = Reply & { items: T[] };

/**
 * Reads `first`, which has a query, then `&page=2` and on, until a page is empty or `hasNext` says no.
 * The address in a Link header is never followed, so the token goes to no other host and ETags keep their keys.
 */
export async function* paginate<T>(
  first: string,
  read: (path: string) => Promise<Page<T>>,
  hasNext: (page: Page<T>) => boolean = () => true,
): AsyncGenerator<Page<T>> {
  for (let number = 1; ; number++) {
    const page = await read(number === 1 ? first : `${first}&page=${number}`);
    yield page;
    if (page.items.length === 0 || !hasNext(page)) return;
  }
}

export function linksToNext({ headers }: Reply): boolean {
  return /rel="next"/.test(headers.get("link") ?? "");
}

export function withQuery(path: string, query: string): string {
  return `${path}${path.includes("?") ? "&" : "?"}${query}`;
}

export async function allItems<T>(pages: AsyncIterable<Page<T>>): Promise<T[]> {
  const all: T[] = [];
  for await (const { items } of pages) all.push(...items);
  return all;
}
