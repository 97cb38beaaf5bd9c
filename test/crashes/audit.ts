import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import Libsql from "libsql";
import { fold } from "../../src/domain/journal/fold.ts";
import { uncheckedTrees } from "./checks.ts";
import { processesOf } from "./processes.ts";
import { type Site, USER_FILES } from "./site.ts";

type Check = (what: string, found: unknown, expected: unknown) => void;

/** All that is wrong once the product has had its chance to finish. */
export async function audit(site: Site) {
  const faults: string[] = [];
  const check: Check = (what, found, expected) => {
    if (isDeepStrictEqual(found, expected)) return;
    faults.push(`${what}: ${JSON.stringify(found)}, expected ${JSON.stringify(expected)}`);
  };

  const database = new Libsql(join(site.home, "hydraflow.db"));
  check("the database", database.prepare("pragma integrity_check").all(), [{ integrity_check: "ok" }]);
  const pulls = site.remote
    ? (await site.remote.api("maintainer", "GET", "/pulls?state=all")).map((pull: { title: string }) => pull.title)
    : (database.prepare("select title from local_pull_requests").all() as { title: string }[]).map(({ title }) =>
        JSON.parse(title),
      );
  database.close();

  const git = site.remote?.inspect ?? site.git;
  const titles = (text: string) => text.match(/Finish issue \d+/g)?.sort() ?? [];
  const each = site.numbers.map((number) => `Finish issue ${number}`).sort();
  check("pull requests", titles(pulls.join("\n")), each);
  check("commits on main", titles(await git("log", "--format=%s", "main")), each);
  check("tips that were not checked", uncheckedTrees(site.folder, await site.mergedTrees()), []);
  // Gitea kills its own git when a client hangs up. If that leaves this lock, it can delete no branch.
  const jammed = site.remote && existsSync(await git("rev-parse", "--git-path", "packed-refs.lock"));
  if (!jammed) check("branches", await git("for-each-ref", "--format=%(refname)", "refs/heads"), "refs/heads/main");
  await auditIssues(site, check);
  if (!site.remote) auditCheckout(site, check);

  // The watchdog of a run that was cut off may take a second.
  for (let tries = 0; tries < 30 && processesOf(site.env.HOME).length > 0; tries++) await sleep(100);
  check("orphans", processesOf(site.env.HOME), []);
  return faults;
}

function auditIssues(site: Site, check: Check) {
  const started = existsSync(site.runLog) ? readFileSync(site.runLog, "utf8").split("\n") : [];
  return site.withProject(async ({ name, forge, store }) => {
    for (const number of site.numbers) {
      const issue = await forge.readIssue(number);
      const { runs, stay } = fold(await store.journals.read({ repo: name, number }));
      check(`#${number}`, [issue?.state, issue?.labels, stay.wait?.detail], ["closed", ["hydraflow-fixed"], undefined]);
      check(`#${number}'s comments`, issue?.comments.filter(({ body }) => !body.startsWith("/")).length, 1);
      for (const role of ["triage", "plan", "implement", "review"]) {
        const ends = runs.filter((run) => run.role === role).map((run) => run.end?.result.kind);
        check(`#${number}'s ${role} runs`, ends, [...ends.slice(1).fill("stopped"), "answer"]);
        const seen = started.filter((line) => line === `${number} ${role}`).length;
        check(`#${number}'s ${role} runs that no journal knows of`, Math.max(seen - ends.length, 0), 0);
      }
    }
  });
}

function auditCheckout({ root, git, statusBefore }: Site, check: Check) {
  const names = readdirSync(join(root, ".git"), { recursive: true, encoding: "utf8" });
  const left = names.filter((name) => /\.lock$|MERGE_HEAD|packed-refs\.new/.test(name));
  check("left in .git", left, []);
  check("git status", git("status", "--porcelain", "--ignored"), statusBefore);
  for (const [path, text] of Object.entries(USER_FILES)) check(path, readFileSync(join(root, path), "utf8"), text);
  try {
    git("fsck", "--strict", "--no-dangling");
  } catch (error) {
    check("git fsck", String(error), "");
  }
}
