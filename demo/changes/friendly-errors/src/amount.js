/** Reads an amount such as "12.50" as cents. */
export function parseAmount(text) {
  if (!text) throw new Error("Give the amount to split, such as 12.50.");
  if (!/^\d+(\.\d\d?)?$/.test(text)) throw new Error(`"${text}" is not an amount. Write it like 12.50.`);
  return Math.round(Number(text) * 100);
}

export function formatAmount(cents) {
  return (cents / 100).toFixed(2);
}
