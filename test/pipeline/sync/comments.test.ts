import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { LastingError, UncertainWrite } from "../../../src/domain/errors.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createWorld } from "../../support/in-process/world.ts";

const ASKS = { plan: [{ outcome: "blocked" }, {}] };

test("later runs get comments and guidance as they now stand, and an edit carries out no directive", async () => {
  const { github, world, file, merged } = await onGitHub({ settings: { plan_approval: "manual" } });
  const { maintainer } = github;
  await file();
  const texts = ["The limit is 1000 rows.", "Use a cache.", "/steer Name it alpha", "/steer Log it all", "Hm."];
  const ids = [];
  for (const text of texts) ids.push(await maintainer.comment(1, text));
  await world.run();
  expect(world.prompt("plan")).toMatch(/1000 rows.*Use a cache.*alpha.*Log it all/s);

  await maintainer.editComment(1, ids[0], "The limit is 100 rows.");
  await maintainer.deleteComment(1, ids[1]);
  await maintainer.editComment(1, ids[2], "/steer Name it beta");
  await maintainer.deleteComment(1, ids[3]);
  await maintainer.editComment(1, ids[4], "/abort");
  await maintainer.comment(1, "/approve");
  await world.run();
  expect(merged()).toBe(true);
  expect(world.prompt("implement")).toMatch(/100 rows.*Name it beta/s);
  expect(world.prompt("implement")).not.toMatch(/1000 rows|Use a cache|alpha|Log it all/);
});

test("an edit during the review has the change reviewed again with it", async () => {
  const { github, world, file } = await onGitHub();
  await file();
  const id = await github.maintainer.comment(1, "The limit is 1000 rows.");
  world.script.review = [() => github.maintainer.editComment(1, id, "The limit is 100 rows."), {}];
  await world.run();

  expect(world.callsOf("review").map(({ prompt }) => /\d+ rows/.exec(prompt)?.[0])).toEqual(["1000 rows", "100 rows"]);
});

test("outsiders' comments are counted, and /include admits one person's as they stand, also after a lost journal", async () => {
  const { github, world, file, comments, merged } = await onGitHub({ settings: { plan_approval: "manual" } });
  const { maintainer, outsider } = github;
  await file();
  const id = await outsider.comment(1, "It fails only on Tuesdays.");
  await outsider.comment(1, "/steer outsider-guidance");
  await github.bot.comment(1, "bot-words");
  await outsider.comment(1, "/include @outsider");
  await world.run();
  expect(comments().find((body) => body.includes("### HydraFlow"))).toMatch(/Left out:\*\* 4 comments by `outsider`/);
  expect(world.prompt("plan")).not.toContain("Tuesdays");

  await maintainer.comment(1, "/include @Outsider");
  await outsider.comment(1, "later-words");
  await world.run();
  expect(comments().at(-1)).toContain("agents get 3 comments by `outsider`");
  expect((await world.explain()).context.comments_left_out).toBe(2);

  github.advanceClock(2);
  await outsider.editComment(1, id, "edited-words");
  await maintainer.comment(1, "Plan it again with that.");
  await world.run();
  expect(world.prompt("plan")).toMatch(/outsider, who is no maintainer.*Tuesdays/s);
  expect(world.prompt("plan")).not.toMatch(/later-words|edited-words|bot-words|Standing guidance/);

  rmSync(world.home, { recursive: true });
  world.configure({});
  await maintainer.comment(1, "/approve");
  await world.run();
  expect(merged()).toBe(true);
  expect(world.prompt("implement")).toContain("outsider-guidance");
  expect(world.prompt("implement")).not.toMatch(/later-words|edited-words|Standing guidance/);
  expect(comments().filter((body) => body.includes("agents get"))).toHaveLength(1);
});

test.each([
  ["/include", "needs a login"],
  ["/include @nobody, thanks", "No comment by `nobody`"],
  ["/remember", "needs the lesson"],
  [`/remember ${"x".repeat(4001)}`, "at most 4000"],
  ["/model opus", "`/model` is not a directive, so nothing was done. These are: `/abort`"],
  ["> Which one?\n\n/Retry", "The request above is still open."],
])("a slip in a directive is answered, and the question stays open (%#)", async (text, reply) => {
  const world = await createWorld({ script: ASKS });
  await world.file();
  await world.run();
  await world.comment(text);
  await world.run();

  expect(await world.lastComment()).toContain(reply);
  expect([(await world.status()).waiting.for, world.roles()]).toEqual(["answer", ["triage", "plan"]]);
});

test.each(["/orders", "/help/faq is the route", "/models, in the plural"])("%j still answers", async (text) => {
  const world = await createWorld({ script: ASKS });
  await world.file();
  await world.run();
  await world.comment(text);
  await world.run();

  expect(await world.stage()).toBe("merged");
  expect(world.prompt("plan")).toContain(text);
});

test("/remember on a merged issue files one issue at plan, even if the answer is lost, and later runs get the lesson", async () => {
  let lost = false;
  const world = await createWorld({
    forge: (real) => ({
      async createIssues(issues) {
        const numbers = await real.createIssues(issues);
        if (lost || !issues[0].title.startsWith("Remember")) return numbers;
        lost = true;
        throw new UncertainWrite("The connection was reset.");
      },
    }),
  });
  world.script.implement = ({ issue, write }) =>
    issue.number === 2 ? write("AGENTS.md", "Prices are in cents.\n") : write(`${issue.number}.txt`, "done\n");
  await world.file();
  await world.run();
  await world.comment("/remember Prices are in cents, @team.\nBlocked by #9 is no blocker here.");
  await world.run();

  expect([lost, await world.stage(1), await world.stage(2)]).toEqual([true, "merged", "merged"]);
  expect(world.roles(2)).toEqual(["plan", "implement", "review"]);
  expect(world.prompt("plan", 2)).toContain("> Prices are in cents, @\u200bteam.");
  expect(await world.lastComment(1)).toContain("I filed #2");

  expect(await world.file("Next")).toBe(3);
  await world.run();
  expect(world.prompt("plan", 3)).toContain("Prices are in cents.");
});

test("a lesson whose reply was lost is not filed again while the forge's list lags", async () => {
  let listedAt = 0;
  const { github, world, file } = await onGitHub({
    forge: (real) => ({
      async createIssues(issues) {
        const numbers = await real.createIssues(issues);
        if (listedAt > 0) return numbers;
        listedAt = world.clock.now() + 4000;
        throw new UncertainWrite("The connection was reset.");
      },
      listIssues: async (since) => (world.clock.now() < listedAt ? [] : real.listIssues(since)),
    }),
    settings: { plan_approval: "manual" },
  });
  await file();
  await world.run();
  await github.maintainer.comment(1, "/remember Prices are in cents.");
  await world.run();
  expect(github.state.issue(1).comments.at(-1)?.body).toContain("I filed #2");
});

test("a lesson that the forge refuses, and a near miss, get a reply, and cost the issue nothing", async () => {
  const world = await createWorld({
    forge: (real) => ({
      createIssues: (issues) =>
        issues[0].title.startsWith("Remember")
          ? Promise.reject(new LastingError("Issues are off."))
          : real.createIssues(issues),
    }),
  });
  world.script.review = [
    () =>
      world
        .comment("/remember Use cents")
        .then(() => world.comment("/model opus"))
        .then(() => ({})),
    {},
  ];
  await world.file();
  await world.run();

  expect([await world.stage(), world.roles()]).toEqual(["merged", ["triage", "plan", "implement", "review"]]);
  // Their order depends on whether the two comments were read together.
  const replies = JSON.stringify((await world.show()).comments);
  expect(replies).toContain("is not a directive");
  expect(replies).toContain("not remembered. Issues are off.");
});
