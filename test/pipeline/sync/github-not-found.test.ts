import { expect, test } from "vitest";
import { onGitHub } from "../../support/in-process/github-world.ts";

type Site = Awaited<ReturnType<typeof onGitHub>>;

/** From the first request that matches, GitHub answers 404 to everything for nine seconds. */
function blipAt({ github, world }: Site, trigger: RegExp) {
  let until: number | undefined;
  github.failWhile(404, (request) => {
    if (trigger.test(request)) until ??= world.clock.now() + 9000;
    return world.clock.now() < (until ?? 0);
  });
  return { happened: () => until !== undefined };
}

test("an issue goes on after nine seconds of 404", async () => {
  const site = await onGitHub();
  const { github, world, file, merged } = site;
  await file();
  // Pushed off the page that the watcher polls, so that it is read by its number.
  for (let count = 0; count < 100; count++) await github.maintainer.file({ title: "Other" });
  const blip = blipAt(site, /GET .*\/issues\/1$/);
  await world.run();

  expect([blip.happened(), merged(), world.calls.length]).toEqual([true, true, 4]);
});

test("an issue that is really deleted is let go", async () => {
  const { github, world, file } = await onGitHub({ script: { plan: { outcome: "blocked" } } });
  await file();
  await world.run();
  expect(await world.inbox()).toHaveLength(1);
  github.state.issues.length = 0;
  await world.run();

  expect(await world.inbox()).toEqual([]);
});

test("a trusted person's reply counts, though their permission got a 404 at first", async () => {
  const site = await onGitHub({ script: { plan: [{ outcome: "blocked" }, {}] } });
  const { github, world, file, merged } = site;
  await file();
  await world.run();
  await github.person("colleague", "write").comment(1, "Use euros.");
  const blip = blipAt(site, /colleague\/permission/);
  world.start();
  await world.until(() => expect(merged()).toBe(true));

  expect(blip.happened()).toBe(true);
  expect(world.prompt("plan")).toContain("Use euros.");
});

test("a ruleset that got a 404 at first still holds a token that could bypass it", async () => {
  const site = await onGitHub();
  const { github, world, file, merged } = site;
  github.state.roles.set("pipeline", "admin");
  github.setRuleset({ approvals: 1 });
  await file();
  const blip = blipAt(site, /\/rules\/branches/);
  await world.run();

  expect([blip.happened(), merged()]).toEqual([true, false]);
  expect(JSON.stringify(await world.status())).toContain("0 of 1 given");
});

test.each([/PUT .*\/merge/, /GET .*\/git\/ref\//, /DELETE .*\/git\/refs\//, /DELETE .*\/labels\/hydraflow-review/])(
  "nine seconds of 404 from %s leave no branch or label behind",
  async (trigger) => {
    const site = await onGitHub();
    await site.file();
    const blip = blipAt(site, trigger);
    await site.world.run();

    expect([blip.happened(), site.labels()]).toEqual([true, ["hydraflow-fixed"]]);
    expect([...site.github.state.branches.keys()]).toEqual(["main"]);
  },
);
