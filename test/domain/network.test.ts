import { expect, test } from "vitest";
import { withoutRefusals, withRefusals } from "../../src/domain/network.ts";

test("a failure keeps the refusals that are not named elsewhere", () => {
  const failure = withRefusals("It failed.", ["cdn.test", "cdn.test.example"]);

  expect(withoutRefusals(failure, ["cdn.test"])).toBe(withRefusals("It failed.", ["cdn.test.example"]));
  expect(withoutRefusals(failure, [])).toBe(failure);
  expect(withoutRefusals(failure)).toBe("It failed.");
});
