import { expect, test } from "vitest";
import { decrypt, encrypt } from "../../src/store/encrypted-copy.ts";

const KEY = "an invented key for the state";
const PLAIN = Buffer.from("the journal ".repeat(100));

test("a copy opens only whole, and with its own key", () => {
  const stored = encrypt(PLAIN, KEY);
  const flipped = (index: number) => stored.map((byte, at) => (at === index ? byte ^ 1 : byte));
  expect(decrypt(stored, KEY)).toEqual(PLAIN);
  expect(encrypt(PLAIN, KEY)).not.toEqual(stored);
  expect(decrypt(stored, `${KEY}!`)).toBeUndefined();
  for (const damaged of [flipped(0), flipped(50), flipped(stored.length - 1), stored.subarray(0, 40), PLAIN]) {
    expect(decrypt(Buffer.from(damaged), KEY)).toBeUndefined();
  }
});
