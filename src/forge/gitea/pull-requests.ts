import { z } from "zod";
import type { Branches } from "../../domain/branches.ts";
import type { PullRequest, PullRequestDetails, PullRequestText } from "../../domain/issue.ts";
import { refPath } from "../ref-path.ts";
import { type Client, parse } from "./client.ts";
import {
  branchSchema,
  type GiteaBranch,
  type GiteaPull,
  issueSchema,
  listOf,
  pullSchema,
  repositorySchema,
} from "./schemas.ts";

const refsSchema = listOf(z.object({ ref: z.string(), object: z.object({ sha: z.string() }) }));
const ruleSchema = z.object({ block_on_outdated_branch: z.boolean(), require_signed_commits: z.boolean() });

export function findBranch(client: Client, branch: string): Promise<GiteaBranch | undefined> {
  return client.find(`/branches/${refPath(branch)}`, branchSchema);
}

/** The branch's protection rule, which only an admin may read. */
export async function readRule(client: Client, branch: GiteaBranch): Promise<z.infer<typeof ruleSchema> | undefined> {
  const name = encodeURIComponent(branch.effective_branch_protection_name);
  return name === "" ? undefined : client.find(`/branch_protections/${name}`, ruleSchema);
}

export async function defaultBranch(client: Client): Promise<string> {
  return (await client.get("", repositorySchema)).default_branch;
}

export function readPull(client: Client, number: number): Promise<GiteaPull> {
  return client.get(`/pulls/${number}`, pullSchema);
}

export async function readPullRequest(client: Client, number: number): Promise<PullRequestDetails> {
  const pull = await readPull(client, number);
  const { title, body, head, base } = pull;
  // One that was pushed to `refs/for` has no branch at all.
  const fromFork = head.repo_id !== base.repo_id || head.label === "";
  const merged = pull.merged && pull.merge_commit_sha !== "" && { mergeCommit: pull.merge_commit_sha };
  return { ...(await pullRequestOf(client, pull)), title, body, base: base.label, fromFork, ...merged };
}

async function pullRequestOf(client: Client, pull: GiteaPull): Promise<PullRequest> {
  const { number, state, merged, head } = pull;
  if (state === "open") return { number, state, branch: head.label, head: head.sha };
  // `head.sha` goes on following the branch after the pull request has ended. Its own ref stays.
  const refs = await client.find(`/git/refs/pull/${number}/head`, refsSchema);
  return { number, state: merged ? "merged" : "closed", branch: head.label, head: refs?.[0]?.object.sha ?? head.sha };
}

/** The newest in that state. A fork's branch of the same name is somebody else's. */
async function findPull(client: Client, branch: string, state: GiteaPull["state"]): Promise<GiteaPull | undefined> {
  for await (const { items } of client.pages(`/pulls?state=${state}`, listOf(pullSchema))) {
    const own = items.filter(({ head, base }) => head.label === branch && head.repo_id === base.repo_id);
    if (own.length > 0) return own.sort((a, b) => b.number - a.number)[0];
  }
  return undefined;
}

export async function findPullRequest(client: Client, branch: string, base?: string): Promise<PullRequest | undefined> {
  const open = await findPull(client, branch, "open");
  // A list's heads can lag behind a push.
  if (open) return pullRequestOf(client, await readPull(client, open.number));
  // This names any one of the branch's pull requests. It saves reading all closed ones where there is none.
  const target = encodeURIComponent(base ?? (await defaultBranch(client)));
  const reply = await client.send("GET", `/pulls/${target}/${refPath(branch)}`);
  // The usual answer, and not worth confirming: the list has just shown that the repository answers and none is open.
  if (reply.status === 404) return undefined;
  const any = parse(reply, pullSchema);
  return pullRequestOf(client, (await findPull(client, branch, "closed")) ?? any);
}

export async function ensurePullRequest(
  client: Client,
  { base, head }: Branches,
  text: PullRequestText,
): Promise<PullRequest> {
  const open = await findPull(client, head, "open");
  if (open) return pullRequestOf(client, await readPull(client, open.number));
  return pullRequestOf(client, await client.write("POST", "/pulls", { ...text, head, base }, pullSchema));
}

export async function editPullRequest(
  client: Client,
  number: number,
  { title, body, base }: Partial<PullRequestText & { base: string }>,
): Promise<void> {
  if (base !== undefined) await client.write("PATCH", `/pulls/${number}`, { base }, pullSchema);
  if ((title ?? body) !== undefined) await client.write("PATCH", `/issues/${number}`, { title, body }, issueSchema);
}

export async function deleteBranch(client: Client, branch: string, head: string): Promise<void> {
  const open = await findPull(client, branch, "open");
  if ((await findBranch(client, branch))?.commit.id !== head) return;
  // Gitea would close it too, but in its own time, and might take a new pull request of that branch with it.
  if (open) await client.write("PATCH", `/issues/${open.number}`, { state: "closed" }, issueSchema);
  await client.delete(
    `/branches/${refPath(branch)}`,
    async () => (await findBranch(client, branch))?.commit.id !== head,
  );
}
