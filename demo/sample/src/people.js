/** Reads how many people share the bill. */
export function parsePeople(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error("At least one person must pay.");
  return Number(text);
}
