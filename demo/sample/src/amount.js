/** Reads an amount such as "12.50" as cents. */
export function parseAmount(text) {
  if (!/^\d+(\.\d\d?)?$/.test(text)) throw new Error("EINVAL");
  return Math.round(Number(text) * 100);
}

export function formatAmount(cents) {
  return (cents / 100).toFixed(2);
}
