import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { NOTHING_TO_DO } from "./answers.ts";
import { ENDINGS, type Ending } from "./endings.ts";
import { FORMATS } from "./formats.ts";
import { type Printed, printAll } from "./printed.ts";
import { createSite, here, type Row, type Site, TODAY } from "./site.ts";
import { restoreSnapshot } from "./snapshot.ts";

const STAGES = ["triage", "plan", "implement", "review", "hitl", "parked", "epic", "merged"];
const APPROVALS = ["plan", "merge", "unchecked", "protected", "text"].map((what) => `${what}_approval`);
const HOLDS = ["choice", "answer", "failure", "cap", "abort", "child", "person", ...APPROVALS];

/** Sentences. One that was stored must come back as it was; one that a command composes may be reworded. */
const SENTENCES = ["detail", "text"];
/** Lists that may gain entries. */
const OPEN_LISTS = ["story", "actions"];

/** A pattern for `toMatchObject`, which lets keys be added. */
function patternOf(value: unknown, stored: string, key = ""): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => patternOf(item, stored));
    const loosely = (item: unknown) => (item instanceof Object ? expect.objectContaining(item) : item);
    return OPEN_LISTS.includes(key) ? expect.arrayContaining(items.map(loosely)) : items;
  }
  if (value instanceof Object) {
    // The first release showed a killed run as still under way, which also hid what the issue waited for.
    const killed = "activity" in value && value.activity !== null;
    const fields = Object.entries(value).filter(([name]) => !(killed && ["activity", "waiting"].includes(name)));
    return Object.fromEntries(fields.map(([name, field]) => [name, patternOf(field, stored, name)]));
  }
  const composed = typeof value === "string" && SENTENCES.includes(key) && !stored.includes(JSON.stringify(value));
  return composed ? expect.stringMatching(/\S/) : value;
}

const printedIn = (folder: string): Printed => JSON.parse(readFileSync(join(folder, "printed.json"), "utf8"));

describe.each(FORMATS)("state in %s", (format) => {
  const names = Object.keys(ENDINGS).filter((name) => existsSync(here(`${format}/${name}`)));

  test("has an issue in every stage and every hold", () => {
    const rows = names.flatMap((name) => printedIn(here(`${format}/${name}`))["status --all"].issues);
    expect(rows.map(({ stage }) => stage)).toEqual(expect.arrayContaining(STAGES));
    expect(rows.map(({ waiting }) => waiting?.for)).toEqual(expect.arrayContaining(HOLDS));
  });

  describe.each(names)("on the %s site", (name) => {
    const folder = here(`${format}/${name}`);
    const printed = printedIn(folder);
    const issues = printed["status --all"].issues.map((row): Row & Ending => {
      const ending = ENDINGS[name]?.[row.title];
      if (!ending) throw new Error(`endings.ts has no entry for "${row.title}".`);
      return { ...row, ...ending };
    });
    const byTitle = <Issue extends Row>(rows: Issue[], value: (row: Issue) => unknown) =>
      Object.fromEntries(rows.map((row) => [row.title, value(row)]));
    let site: Site;

    beforeAll(async () => {
      site = await createSite(TODAY, existsSync(join(folder, "github.json")) ? "github" : "local");
      restoreSnapshot(site, folder);
      const offset = printed.at + 60_000 - Date.now();
      site.env.CLOCK_OFFSET = String(offset);
      site.github?.advanceClock(offset / 1000);
    });
    afterAll(() => site?.close());

    test("reads as it did in the release", async () => {
      const stored = readFileSync(join(folder, "database.sql"), "utf8").replaceAll("''", "'");
      for (const [command, value] of Object.entries(await printAll(site, issues, printed.at))) {
        const expected = command.startsWith("logs") ? printed[command] : patternOf(printed[command], stored);
        expect.soft({ value }, command).toMatchObject({ value: expected });
      }
    });

    test("carries each issue to its end, with no run or approval repeated and no work lost", async () => {
      const paused = issues.some(({ waiting }) => waiting?.for === "global_pause");
      for (const { title, without } of issues) if (without) site.script(title, { "plan-1": NOTHING_TO_DO });

      let replies = paused ? [["resume"]] : [];
      let rows: Row[] = [];
      const rounds = Math.max(...issues.map(({ waits = [] }) => waits.length));
      for (let round = 0; round <= rounds; round++) {
        rows = await settle(site, replies);
        const stops = byTitle(rows, ({ waiting, state, stage }) => waiting?.for ?? `${state} in ${stage}`);
        const end = ({ without }: Ending) => `closed in ${without ? without.stage : "merged"}`;
        expect(stops, `after ${round} replies`).toEqual(
          byTitle(issues, (issue) => issue.waits?.[round]?.[0] ?? end(issue)),
        );
        replies = issues.flatMap((issue) => replyTo(site, issue, round));
      }

      const roles = ({ number }: Row) => site.requests(number).map(({ role }) => role);
      expect(byTitle(issues, roles)).toEqual(byTitle(issues, ({ runs }) => runs));
      for (const { number, title, told = [] } of issues) {
        for (const words of told) expect.soft(site.requests(number)[0]?.prompt, title).toContain(words);
      }
      const cost = ({ cost_usd }: Row) => cost_usd ?? 0;
      expect(byTitle(rows, cost)).toEqual(byTitle(issues, (issue) => cost(issue) + 0.25 * issue.runs.length));

      const git = (...args: string[]) => (site.github?.state.git.run(args) ?? site.git(args)).trim().split("\n");
      const changes = issues.filter(({ without }) => !without);
      const files = changes.flatMap(({ number, keeps = [] }) =>
        ["issue-N.txt", keeps].flat().map((path) => path.replace("N", String(number))),
      );
      expect(git("ls-tree", "-r", "--name-only", "main").sort()).toEqual(["README.md", ...files].sort());
      expect(git("rev-list", "main")).toHaveLength(changes.length + 1);
      expect(git("for-each-ref", "--format=%(refname)", "refs/heads")).toEqual(["refs/heads/main"]);

      const shown = await site.json(issues.map(({ number }) => ["issue", "show", String(number)]));
      for (const { title, comments } of shown) {
        const markers = comments.flatMap(({ body }: { body: string }) => /^<!-- hydraflow:\S+/.exec(body) ?? []);
        expect(markers, `comments on ${title}`).toEqual([...new Set(markers)]);
      }
      expect(site.github?.violations ?? []).toEqual([]);
    });
  });
});

/** Runs the replies and then the pipeline, and gives the status. */
async function settle(site: Site, replies: string[][], tries = 5): Promise<Row[]> {
  const results = await site.batch([...replies, ["run", "--until-idle"]].map((args) => ({ args })));
  expect(results.filter(({ status }) => status !== 0)).toEqual([]);
  const rows = await site.status();
  // `--until-idle` does not wait for GitHub to work out whether a pull request can be merged.
  return tries > 1 && rows.some(({ waiting }) => waiting?.for === "checks") ? settle(site, [], tries - 1) : rows;
}

/** The commands that end this round's wait. A merge waits for a file of the user's, which is deleted here. */
function replyTo(site: Site, { number, waits }: Row & Ending, round: number): string[][] {
  const [cause, comment] = waits?.[round] ?? [];
  if (cause === "merge") rmSync(join(site.checkout, `issue-${number}.txt`));
  return comment ? [["issue", "comment", String(number), "--body", comment]] : [];
}
