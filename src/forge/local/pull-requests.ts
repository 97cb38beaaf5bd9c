import type { Kysely } from "kysely";
import type { Branches } from "../../domain/branches.ts";
import { BaseMissing, UserError } from "../../domain/errors.ts";
import type { PullRequestText } from "../../domain/issue.ts";
import { contains } from "../../git/checkout.ts";
import type { Database } from "../../store/database.ts";
import type { Tables } from "../../store/tables.ts";
import { nextNumber } from "./issue-writer.ts";
import { type BranchPair, hasChange, type Repository } from "./repository.ts";

export type PullRow = Tables["local_pull_requests"];

/** A pull request brought up to date. One that is open comes with the branches as they were just read. */
export interface PullRead {
  pull: PullRow;
  branches?: BranchPair;
}

/** Git holds the truth about an open pull request; its row is what was last seen there. */
export interface PullRequests {
  read(number: number): Promise<PullRead>;
  /** The row as it is. */
  load(number: number): Promise<PullRow>;
  latest(branch: string): Promise<PullRow | undefined>;
  open(branches: Branches, text: PullRequestText): Promise<PullRow>;
  /** Changes the pull request if it is still open, and returns it either way. */
  update(number: number, columns: Partial<PullRow>): Promise<PullRow>;
  /** Throws if there is no such branch. */
  retarget(number: number, base: string): Promise<void>;
}

export function createPullRequests({ read, write }: Database, repo: string, repository: Repository): PullRequests {
  async function load(db: Kysely<Tables>, number: number): Promise<PullRow> {
    const row = await db
      .selectFrom("local_pull_requests")
      .selectAll()
      .where((eb) => eb.and({ repo, number }))
      .executeTakeFirst();
    if (!row) throw new UserError(`There is no pull request ${number}.`);
    return row;
  }

  function loadLatest(db: Kysely<Tables>, branch: string): Promise<PullRow | undefined> {
    return db
      .selectFrom("local_pull_requests")
      .selectAll()
      .where((eb) => eb.and({ repo, branch }))
      .orderBy("number", "desc")
      .limit(1)
      .executeTakeFirst();
  }

  function update(number: number, columns: Partial<PullRow>): Promise<PullRow> {
    return write(async (db) => {
      await db
        .updateTable("local_pull_requests")
        .set(columns)
        .where((eb) => eb.and({ repo, number, state: "open" }))
        .execute();
      return load(db, number);
    });
  }

  async function isOurMerge(commit: string): Promise<boolean> {
    const row = await read
      .selectFrom("local_pull_requests")
      .select("number")
      .where((eb) => eb.and({ repo, merge_commit: commit }))
      .executeTakeFirst();
    return row !== undefined;
  }

  /** What has become of an open pull request, now that its branch or the base has moved. */
  async function stateOf(pull: PullRow, { head, base }: BranchPair): Promise<PullRow["state"]> {
    const commit = head?.commit ?? pull.head;
    if (await contains(repository.root, base.commit, commit)) {
      const discarded = commit !== pull.head && (await contains(repository.root, pull.base, commit));
      return discarded ? "closed" : "merged";
    }
    const maybeSquashed = !head || (base.commit !== pull.base && !(await isOurMerge(base.commit)));
    if (maybeSquashed && (await hasChange(repository, base, commit))) return "merged";
    return head ? "open" : "closed";
  }

  async function refresh(seen: PullRow): Promise<PullRead> {
    if (seen.state !== "open") return { pull: seen };
    const branches = await repository.branches(seen.branch, seen.base_branch);
    const { head, base } = branches;
    if (head?.commit === seen.head && base.commit === seen.base) return { pull: seen, branches };

    // Read again: a merge records its commit before it moves the base, and may have done both since the first read.
    const { merge_commit } = await load(read, seen.number);
    if (merge_commit !== null && (await contains(repository.root, base.commit, merge_commit))) {
      return { pull: await update(seen.number, { state: "merged" }) };
    }
    const state = await stateOf(seen, branches);
    const pull = await update(seen.number, {
      state,
      head: head?.commit ?? seen.head,
      base: base.commit,
      merge_at: null,
    });
    return pull.state === "open" ? { pull, branches } : { pull };
  }

  return {
    update,
    load: (number: number): Promise<PullRow> => load(read, number),
    read: async (number: number): Promise<PullRead> => refresh(await load(read, number)),

    async retarget(number: number, name: string): Promise<void> {
      const { base } = await repository.branches((await load(read, number)).branch, name);
      if (base.name !== name) throw new BaseMissing(name);
      await update(number, { base_branch: base.name, base: base.commit, merge_at: null });
    },

    async latest(branch: string): Promise<PullRow | undefined> {
      const row = await loadLatest(read, branch);
      return row && (await refresh(row)).pull;
    },

    async open({ head: branch, base: baseBranch }: Branches, { title, body }: PullRequestText): Promise<PullRow> {
      const { head, base } = await repository.branches(branch, baseBranch);
      if (!head) throw new UserError(`Cannot open a pull request: there is no branch ${branch} in ${repository.root}.`);
      const text = { title: JSON.stringify(title), body: JSON.stringify(body) };
      return write(async (db) => {
        const rival = await loadLatest(db, branch);
        if (rival?.state === "open") return rival;
        const number = await nextNumber(db, "local_pull_requests", repo);
        return db
          .insertInto("local_pull_requests")
          .values({
            repo,
            number,
            branch,
            state: "open",
            head: head.commit,
            base: base.commit,
            base_branch: base.name,
            ...text,
          })
          .returningAll()
          .executeTakeFirstOrThrow();
      });
    },
  };
}
