import { expect, test } from "vitest";
import type { Event } from "../../../src/domain/journal/events.ts";
import { redactEvent } from "../../../src/domain/rules/secrets.ts";

test("a secret that happens to be part of a key, a login or a stage's name is redacted only in free text", () => {
  const secrets = ["implement", "maintainer", "0123abcd"];
  const hold = { cause: "merge_approval", key: "merge-0123abcd99", detail: "Commit 0123abcd99" } as const;
  const event: Event = { type: "moved", to: "implement", by: "maintainer", reason: "maintainer said so", hold };

  expect(redactEvent(event, secrets)).toEqual({
    ...event,
    reason: "[redacted] said so",
    hold: { ...hold, detail: "Commit [redacted]99" },
  });
});
