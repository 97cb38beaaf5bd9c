import { describe, expect, test } from "vitest";
import { noBrowser, shareBrowser } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { startGitHub } from "../support/github/index.ts";
import { SIGNED_OUT_STATUS } from "../support/in-process/agent.ts";
import { createGitWorld, createWorld } from "../support/in-process/world.ts";
import { Raw } from "../support/scripted-agent.ts";
import { banner, button } from "./support.ts";

const openDashboard = shareBrowser();

describe.skipIf(noBrowser)("what has stopped work is a banner with its cause and the step that ends it", () => {
  test("a provider", async () => {
    const world = await createWorld({ script: { triage: new Raw("", SIGNED_OUT_STATUS) } });
    await world.file();
    const { page } = await openDashboard(await world.serve());

    const text = await banner(page, "Runs of scripted are paused.").innerText();
    expect(text).toMatch(/Log in again\..*Next try: .*start hydraflow run again/);
  });

  test("a repository's own budget, base branch, token or folder, each of which hides nothing", async () => {
    const github = await startGitHub();
    const [locked, shop] = [github.addRepository("acme/locked"), github];
    const repos = (broken: boolean) => [
      { name: "thrifty", forge: { kind: "local" }, max_daily_cost_usd: 0.1 },
      { name: "locked", forge: { ...locked.settings, ...(broken && { token_env: "WRONG_TOKEN" }) } },
      { name: "shop", forge: shop.settings, base_branch: broken ? "trunk" : "main" },
      { name: "moved", forge: { kind: "local", path: broken ? "../nowhere" : "../other" } },
    ];
    const world = await createGitWorld({
      env: { HYDRAFLOW_TOKEN: github.token, WRONG_TOKEN: "invented-and-wrong" },
      settings: { repos: repos(false) },
      script: { plan: { outcome: "blocked", summary: "Which database?" } },
    });
    world.git("clone", "--quiet", ".", "../other");
    const names = repos(false).map(({ name }) => name);
    for (const repo of names) await world.file(`Work in ${repo}`, { repo });
    await world.run();
    await world.file("Not yet read", { repo: "shop" });
    world.configure({ repos: repos(true) });
    const { page, violations } = await openDashboard(await world.serve());

    const says = (title: string, cause: RegExp) =>
      eventually(async () => expect(await banner(page, title).innerText()).toMatch(cause));
    await says("thrifty is paused by its budget.", /\$0\.10 for thrifty is spent.*raise max_daily_cost_usd/);
    await says("locked: ", /credentials are wrong.*renew the token/);
    await says("shop: ", /trunk.*base_branch/);
    await says("moved: ", /nowhere.*start hydraflow run again\. See the inbox$/);
    for (const title of [...names.map((name) => `Work in ${name}`), "Not yet read"]) {
      await page.getByRole("article").filter({ hasText: title }).waitFor();
    }
    expect(await violations()).toEqual([]);

    await page.getByRole("link", { name: "Work in moved" }).click();
    await page.getByRole("heading", { level: 1, name: "Work in moved" }).waitFor();
    expect(await button(page, "Send reply").count()).toBe(0);
  });
});
