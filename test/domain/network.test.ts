import { expect, test } from "vitest";
import { describeRefusal, withoutRefusals, withRefusals } from "../../src/domain/network.ts";

test("a failure keeps the refusals that are not named elsewhere", () => {
  const failure = withRefusals("It failed.", ["cdn.test", "cdn.test.example"]);

  expect(withoutRefusals(failure, ["cdn.test"])).toBe(withRefusals("It failed.", ["cdn.test.example"]));
  expect(withoutRefusals(failure, [])).toBe(failure);
  expect(withoutRefusals(failure)).toBe("It failed.");
});

test("the line that would allow a metadata service comes with a caution", () => {
  expect(describeRefusal("169.254.169.254")).toMatch(/cloud credentials\. To allow it/);
  expect(describeRefusal("169.254.example.com")).not.toContain("credentials");
  expect(withoutRefusals(withRefusals("It failed.", ["169.254.169.254"]))).toBe("It failed.");
});
