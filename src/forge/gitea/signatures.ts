import { isPage } from "../../http/send.ts";
import type { CommitSettings, Diagnosis } from "../../ports/forge-server.ts";
import { type Client, failureOf } from "./client.ts";
import { readRule } from "./pull-requests.ts";
import type { GiteaBranch } from "./schemas.ts";

const SIGN_OURS =
  "Set git.signing_key to an SSH key that is added and verified in the settings of the Gitea account whose address is git.email.";
const GIVE_GITEA_A_KEY = "An admin of the server must set SIGNING_KEY under [repository.signing] in app.ini.";
const SIGN_PUSHED = "Commits that are already pushed must be signed by hand, with `git rebase -S` and a forced push.";

/** Why Gitea cannot sign a merge, keyed by the name of the condition in its MERGES setting. */
const CONDITIONS: Readonly<Record<string, string>> = {
  nokey: `Gitea has no key to sign the merge with, so git.signing_key alone is not enough. ${GIVE_GITEA_A_KEY}`,
  commitssigned: `Gitea cannot verify the pull request's commits. ${SIGN_OURS} ${SIGN_PUSHED}`,
  headsigned: `Gitea cannot verify the pull request's last commit. ${SIGN_OURS} ${SIGN_PUSHED}`,
  pubkey: "Gitea signs merges only for an account that has a key. Add that of git.signing_key to this account.",
  twofa: "Gitea signs merges only for an account with two-factor authentication. Turn that on for this account.",
  basesigned: "Gitea signs a merge only onto a commit that it can verify. Push a signed commit to the base.",
  approved: "Gitea signs only approved merges. Approve the pull request.",
};

/** Undefined where Gitea refused the merge for another reason than signatures. */
export function explainUnsigned(complaint: string, base: string): string | undefined {
  const demand = `${base} demands signed commits.`;
  if (/unverified commit/.test(complaint)) return `${demand} ${CONDITIONS.commitssigned}`;
  const condition = /wont sign: (\w+)/.exec(complaint)?.[1];
  if (condition === undefined) return undefined;
  const advice =
    CONDITIONS[condition] ??
    `Gitea will not sign the merge (${condition}). An admin of the server must change MERGES under [repository.signing].`;
  return `${demand} ${advice}`;
}

export async function* diagnoseSignatures(
  client: Client,
  name: string,
  branch: GiteaBranch,
  commits: CommitSettings | undefined,
): AsyncGenerator<Diagnosis> {
  if (!branch.protected) return;
  const subject = "git.signing_key";
  const signed = commits?.git.signing_key !== undefined;
  const rule = await readRule(client, branch);
  if (!rule) {
    if (signed) return;
    const detail = `It is not set, and only an admin can read whether ${name} demands signed commits.`;
    yield branch.commit.verification?.verified
      ? { level: "warning", subject, detail: `${detail} Its last commit is signed.`, fix: SIGN_OURS }
      : { level: "ok", subject, detail: `${detail} If it does, set git.signing_key.` };
    return;
  }
  if (!rule.require_signed_commits) return;
  if (!(await serverCanSign(client))) {
    const detail = `${name} demands signed commits, and Gitea has no key to sign a merge with, so it refuses every one.`;
    yield { level: "problem", subject, detail, fix: signed ? GIVE_GITEA_A_KEY : `${GIVE_GITEA_A_KEY} ${SIGN_OURS}` };
  } else if (!signed) {
    // Only a warning: a server with `MERGES = always` signs a squash of unsigned commits.
    yield { level: "warning", subject, detail: `It is not set, and ${name} demands signed commits.`, fix: SIGN_OURS };
  }
}

async function serverCanSign(client: Client): Promise<boolean> {
  for (const path of ["/signing-key.gpg", "/signing-key.pub"]) {
    const reply = await client.exchange("GET", path);
    if (reply.ok ? isPage(reply) : reply.status !== 404) throw failureOf(reply);
    if (reply.ok && reply.text.trim() !== "") return true;
  }
  return false;
}
