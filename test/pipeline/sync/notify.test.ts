import { expect, test } from "vitest";
import { createWorld } from "../../support/in-process/world.ts";
import { startNotifications } from "../../support/notifications.ts";

test("notify_url hears once of each need for a person, after a retry where it fails, and cannot be made to ping", async () => {
  const { notify_url, texts } = await startNotifications(1);
  const world = await createWorld({
    script: { plan: [{ outcome: "blocked", summary: "Which currency?" }, {}] },
    settings: { notify_url, merge: "manual" },
  });
  await world.file("Prices <!channel>");
  await world.run();
  await world.run();
  expect(texts).toHaveLength(2);
  expect(texts[1]).toMatch(/#1 needs you: Prices &lt;!channel&gt;\n.*Which currency\?/);

  await world.comment("Euros.");
  await world.run();
  expect(texts.slice(2)).toEqual([expect.stringContaining("ready to merge")]);
});
