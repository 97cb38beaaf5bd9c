import { type Caller, mayChangeWorkflows } from "./accounts.ts";
import type { HostedGit } from "./bare-git.ts";

const packet = (text: string) => (text.length + 4).toString(16).padStart(4, "0") + text;

function wordsFor({ kind, token }: Caller, path: string) {
  const user = token.startsWith("gho_") ? "an OAuth App" : "a Personal Access Token";
  const lack = kind === "installation" ? "`workflows` permission" : "`workflow` scope";
  return `refusing to allow ${kind === "user" ? user : "a GitHub App"} to create or update workflow \`${path}\` without ${lack}`;
}

/**
 * GitHub's answer to a push that brings a workflow file which no branch has with that path and content, from a token
 * that may not change workflows. Undefined for any other push.
 */
export async function refuseWorkflows(git: HostedGit, caller: Caller, request: Request) {
  if (mayChangeWorkflows(caller)) return undefined;
  const body = Buffer.from(await request.clone().arrayBuffer());
  const pack = body.indexOf("0000PACK");
  if (pack < 0) return undefined;
  git.unpack(body.subarray(pack + 4));

  const workflowsOf = (commit: string) =>
    git.run(["ls-tree", "-r", commit, "--", ".github/workflows"]).split("\n").filter(Boolean);
  const known = new Set([...git.branches().values()].flatMap(workflowsOf));
  const commands = body.subarray(0, pack).toString();
  for (const [, commit = "", ref] of commands.matchAll(/ (?!0{40})([\da-f]{40}) (refs\/[^\0\n]+)/g)) {
    const path = workflowsOf(commit)
      .find((entry) => !known.has(entry))
      ?.split("\t")[1];
    if (path === undefined) continue;
    const report = `${packet("unpack ok\n")}${packet(`ng ${ref} ${wordsFor(caller, path)}\n`)}0000`;
    const headers = { "content-type": "application/x-git-receive-pack-result" };
    return new Response(`${packet(`\x01${report}`)}0000`, { headers });
  }
  return undefined;
}
