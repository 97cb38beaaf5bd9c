/** Reads how many people share the bill, from a count or a list of names. */
export function parsePeople(text) {
  return Number(text) || text.split(",").length;
}
