/** `randomUUID` is missing on a page that came over plain HTTP from another machine. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
