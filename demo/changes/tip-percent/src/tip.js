/** A bill in cents, with a tip of `percent` added. */
export function withTip(cents, percent) {
  if (!/^\d+(\.\d+)?$/.test(percent)) throw new Error(`"${percent}" is not a percentage. Write it like --tip 15.`);
  return cents + Math.round((cents * Number(percent)) / 100);
}
