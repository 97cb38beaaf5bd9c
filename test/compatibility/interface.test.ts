import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { FORMATS } from "./formats.ts";
import { type Interface, observeInterface } from "./observe-interface.ts";
import { breaches } from "./schema-rules.ts";
import { here, TODAY } from "./site.ts";

let today: Interface;
beforeAll(async () => {
  today = await observeInterface(TODAY);
}, 300_000);

describe.each(FORMATS)("the interface released with %s", (format) => {
  const read = (name: string) => readFileSync(here(`${format}/${name}`), "utf8");

  test("keeps its commands, flags, variables, exit statuses, JSON, routes and agent requests", () => {
    const released = read("interface.txt").trim().split("\n");
    expect(
      released.filter((fact) => !today.facts.includes(fact)),
      "no longer true",
    ).toEqual([]);
  });

  test("takes the same settings and agent answers, with the same defaults", () => {
    expect(breaches(JSON.parse(read("schemas.json")), today.rules)).toEqual([]);
  });
});
