import { z } from "zod";
import type { CommitSettings, Diagnosis } from "../../ports/forge-server.ts";
import type { Client } from "./client.ts";
import type { Rule } from "./rules.ts";

const REF_RULE = `query($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } }
}`;
const refRuleSchema = z.object({
  repository: z.object({
    ref: z.object({ refUpdateRule: z.object({ requiresSignatures: z.boolean() }).nullable() }).nullable(),
  }),
});

const commitsSchema = z.array(
  z.object({
    sha: z.string(),
    commit: z.object({ verification: z.object({ verified: z.boolean(), reason: z.string() }).nullish() }),
  }),
);

const SIGN_OURS =
  "Set git.signing_key to an SSH key that is a signing key of the GitHub account whose verified address is git.email.";

export function explainUnsigned(base: string, why: string): string {
  return `${base} demands signed commits (${why}). ${SIGN_OURS} Commits that are already pushed must be signed by hand, with \`git rebase -S\` and a forced push.`;
}

/** REST shows classic protection only to an admin. GraphQL shows any user the rules that apply to them. */
export async function demandsSignatures(client: Client, branch: string, rules: readonly Rule[]): Promise<boolean> {
  if (rules.some((rule) => rule.signatures)) return true;
  if (!rules.some((rule) => rule.hidden)) return false;
  const [owner, name] = client.options.repo.split("/");
  const answer = await client.graphql(REF_RULE, { owner, name, ref: `refs/heads/${branch}` }, refRuleSchema);
  return "data" in answer && answer.data.repository.ref?.refUpdateRule?.requiresSignatures === true;
}

/** Why GitHub cannot verify a commit of the pull request. Undefined if all are verified. */
export async function findUnverified(client: Client, pullRequest: number): Promise<string | undefined> {
  const commits = await client.list(`${client.root}/pulls/${pullRequest}/commits`, commitsSchema);
  const first = commits.find(({ commit }) => !commit.verification?.verified);
  return first && `GitHub cannot verify ${first.sha.slice(0, 7)}: ${first.commit.verification?.reason ?? "unsigned"}`;
}

export async function* diagnoseSignatures(
  client: Client,
  branch: string,
  rules: readonly Rule[],
  commits: CommitSettings | undefined,
): AsyncGenerator<Diagnosis> {
  if (!(await demandsSignatures(client, branch, rules))) return;
  if (commits?.git.signing_key === undefined) {
    const detail = `It is not set, and ${branch} demands signed commits.`;
    yield { level: "problem", subject: "git.signing_key", detail, fix: SIGN_OURS };
  }
  if (commits?.merge_method === "rebase") {
    const detail = `${branch} demands signed commits, and GitHub cannot sign those that it rebases.`;
    yield { level: "problem", subject: "merge_method", detail, fix: "Set merge_method to squash or merge." };
  }
}
