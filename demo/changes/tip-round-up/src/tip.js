/** A share in cents, raised to a whole amount. What is added is the tip. */
export function roundUp(cents) {
  return Math.ceil(cents / 100) * 100;
}
