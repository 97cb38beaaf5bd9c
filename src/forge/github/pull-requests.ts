import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Branches } from "../../domain/branches.ts";
import type { PullRequest, PullRequestDetails, PullRequestText } from "../../domain/issue.ts";
import type { Reply } from "../../http/send.ts";
import type { Forge } from "../../ports/forge.ts";
import { refPath } from "../ref-path.ts";
import type { Client } from "./client.ts";
import { bodyOf, explanation, hasRequestId, notGitHubs, refusal } from "./errors.ts";
import type { Repository } from "./repository.ts";
import { listedPull, type Pull, pull } from "./schemas.ts";

type PullRequests = Pick<
  Forge,
  "findPullRequest" | "readPullRequest" | "ensurePullRequest" | "editPullRequest" | "deleteBranch"
>;

export function readPull(client: Client, number: number): Promise<Pull> {
  return client.get(`${client.root}/pulls/${number}`, pull);
}

function pullRequestOf({ number, state, merged_at, head }: z.infer<typeof listedPull>): PullRequest {
  return { number, state: merged_at ? "merged" : state, branch: head.ref, head: head.sha };
}

export function createPullRequests(client: Client, repository: Repository): PullRequests {
  /** A branch's open pull request is read by its number, which shares a cached request. */
  const openOn = new LRUCache<string, number>({ max: 1000 });

  function note(listed: z.infer<typeof listedPull>): PullRequest {
    const { number, state, head } = listed;
    if (state === "open") openOn.set(head.ref, number);
    else if (openOn.get(head.ref) === number) openOn.delete(head.ref);
    return pullRequestOf(listed);
  }

  async function find(branch: string): Promise<PullRequest | undefined> {
    const known = openOn.get(branch);
    const current = known === undefined ? undefined : note(await readPull(client, known));
    if (current && current.state !== "closed") return current;

    // Without the owner GitHub ignores the filter. With it, a fork's branch of the same name is left out.
    const [owner] = (await repository.details()).full_name.split("/");
    const path = `${client.root}/pulls?state=all&head=${encodeURIComponent(`${owner}:${branch}`)}`;
    const all = (await client.list(path, z.array(listedPull))).filter(({ head }) => head.ref === branch);
    const found = all.find(({ state }) => state === "open") ?? all.sort((one, other) => other.number - one.number)[0];
    return found && note(found);
  }

  return {
    findPullRequest: find,

    async readPullRequest(number: number): Promise<PullRequestDetails> {
      const read = await readPull(client, number);
      const { title, body, head, base } = read;
      const fromFork = head.repo?.id !== base.repo.id;
      // While it is open, this is GitHub's own trial merge.
      const merged = read.merged_at && read.merge_commit_sha ? { mergeCommit: read.merge_commit_sha } : {};
      return { ...(fromFork ? pullRequestOf(read) : note(read)), title, body, base: base.ref, fromFork, ...merged };
    },

    async ensurePullRequest({ base, head: branch }: Branches, text: PullRequestText): Promise<PullRequest> {
      const existing = await find(branch);
      if (existing?.state === "open") return existing;
      const body = { title: text.title, body: text.body, head: branch, base };
      const reply = await client.call({ method: "POST", path: `${client.root}/pulls`, body });
      const raced = reply.status === 422 ? await find(branch) : undefined;
      return raced?.state === "open" ? raced : note(bodyOf(reply, listedPull));
    },

    async editPullRequest(
      number: number,
      { title, body, base }: Partial<PullRequestText & { base: string }>,
    ): Promise<void> {
      await client.write("PATCH", `${client.root}/pulls/${number}`, { title, body, base }, listedPull);
    },

    async deleteBranch(branch: string, head: string): Promise<void> {
      const read = (): Promise<Reply> => client.fetch(`${client.root}/git/ref/heads/${refPath(branch)}`);
      const found = await client.confirmNotFound(read);
      if (found.status === 404) return;
      if (bodyOf(found, z.object({ object: z.object({ sha: z.string() }) })).object.sha !== head) return;
      const path = `${client.root}/git/refs/heads/${refPath(branch)}`;
      const reply = await client.confirmNotFound(() => client.call({ method: "DELETE", path }));
      if (reply.status === 404) return;
      if (reply.ok) {
        // The answer has no body, so without GitHub's header only the branch itself shows who gave it.
        if (hasRequestId(reply) || (await read()).status === 404) return;
        throw notGitHubs(reply);
      }
      if (reply.status !== 422) throw refusal(reply);
      // Either GitHub has just deleted it, or a rule keeps it. Neither should hold the issue up.
      const why = explanation(reply);
      if (!/does not exist/i.test(why)) client.options.log.warn(`GitHub keeps the branch ${branch}: ${why}.`);
    },
  };
}
