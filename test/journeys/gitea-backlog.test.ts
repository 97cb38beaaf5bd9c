import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { giteaMissing, quickGiteaRepository } from "../support/gitea.ts";
import { createWorld } from "../support/world.ts";

const SCREENSHOT = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const LESSON = "Prices are kept in cents.";

test.skipIf(giteaMissing)(
  "on a real Gitea, a backlog with a screenshot, a chain of blockers, a backport and a lesson merges in order",
  { timeout: 300_000 },
  async () => {
    const remote = await quickGiteaRepository();
    const { maintainer } = remote;
    await maintainer.push("release/1.x", { "release.txt": "1.x\n" });
    await maintainer.push("main", { "api/AGENTS.md": "Routes return JSON.\n" });
    const by_label = { backport: { base_branch: "release/1.x" }, careful: { merge: "manual" } };
    const world = await createWorld({ remote, settings: { check_command: "true", proof: "off", by_label } });
    const given = new Map<string, Buffer>();
    world.script.plan = ({ issue, attachments }) => {
      for (const { name, path } of attachments) given.set(`${issue.number} ${name}`, readFileSync(path));
    };
    world.script.implement = ({ issue, write }) => {
      write(issue.title.startsWith("Remember") ? "AGENTS.md" : `api/${issue.number}.txt`, `${issue.title}\n`);
      return { title: issue.title };
    };

    const labels = ["hydraflow-find"];
    await maintainer.file({ title: "Show the total", body: "Blocked by #2", labels });
    await maintainer.file({ title: "Add the route", body: "Use the name decided in #3.", labels });
    await maintainer.file({ title: "Round the total", labels });
    await maintainer.file({ title: "Round it in 1.x", labels: [...labels, "careful"] });
    await maintainer.block(2, 3);
    await maintainer.edit(3, { body: `It shows 9.999: !${await maintainer.attach(3, "cart.png", SCREENSHOT)}` });
    await maintainer.attach(3, "crash.log", "at round()", await maintainer.comment(3, "Call it `grand_total`."));
    await maintainer.comment(3, `/remember ${LESSON}`);
    await world.run();

    // Its pull request is open against main by now.
    await maintainer.label(4, "backport");
    await world.run();
    await maintainer.comment(4, "/approve");
    await world.run();

    const landed = async (branch: string) =>
      (await remote.inspect("log", "--reverse", "--format=%s", branch))
        .split("\n")
        .slice(2)
        .map((title) => title.replace(/ \(#\d+\)$/, ""));
    const onMain = await landed("main");
    expect(onMain.filter((title) => !title.includes(LESSON))).toEqual([
      "Round the total",
      "Add the route",
      "Show the total",
    ]);
    expect(await remote.inspect("show", "main:AGENTS.md")).toContain(LESSON);
    expect(await landed("release/1.x")).toEqual(["Round it in 1.x"]);
    expect(await remote.inspect("ls-tree", "-r", "--name-only", "release/1.x")).toBe(
      "README.md\napi/4.txt\nrelease.txt",
    );
    expect(await remote.api("maintainer", "GET", "/issues?state=open")).toEqual([]);

    expect(Object.fromEntries(given)).toEqual({ "3 cart.png": SCREENSHOT, "3 crash.log": Buffer.from("at round()") });
    expect(world.prompt("plan", 2)).toMatch(/Issue #3 \(closed\).*grand_total/s);
    expect(world.prompt("review", 1)).toMatch(/## The repository's instructions.*in cents.*Routes return JSON/s);
    for (const number of [1, 2, 3]) expect(world.roles(number)).toEqual(["triage", "plan", "implement", "review"]);
  },
);
