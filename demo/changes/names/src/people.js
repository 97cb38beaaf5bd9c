/** Reads how many people share the bill, from a count or a list of names. */
export function parsePeople(text) {
  const people = /^\d+$/.test(text) ? Number(text) : text.split(",").filter(Boolean).length;
  if (people === 0) throw new Error("At least one person must pay.");
  return people;
}
