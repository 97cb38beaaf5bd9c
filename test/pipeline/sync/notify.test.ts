import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createWorld } from "../../support/in-process/world.ts";

test("notify_url hears once of each need for a person, after a retry where it fails, and cannot be made to ping", async () => {
  const received: { text: string }[] = [];
  const server = createServer(async (request, response) => {
    received.push(await json(request));
    response.writeHead(received.length === 1 ? 500 : 200, { connection: "close" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const world = await createWorld({
    script: { plan: [{ outcome: "blocked", summary: "Which currency?" }, {}] },
    settings: { notify_url: `http://127.0.0.1:${server.address().port}/hook`, merge: "manual" },
  });
  await world.file("Prices <!channel>");
  await world.run();
  await world.run();
  expect(received).toHaveLength(2);
  expect(received[1].text).toMatch(/#1 needs you: Prices &lt;!channel&gt;\n.*Which currency\?/);

  await world.comment("Euros.");
  await world.run();
  expect(received.slice(2)).toEqual([{ text: expect.stringContaining("ready to merge") }]);
});
