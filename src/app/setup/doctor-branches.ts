import { BRANCH_PREFIX } from "../../domain/branches.ts";
import type { Settings } from "../../domain/settings.ts";
import { freeName, listBranches, renameInCheckout, renameOnServer } from "../../git/blocking-branch.ts";
import { originOf } from "../../git/checkout.ts";
import type { Address } from "../../git/source.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { systemClock } from "../wiring/clock.ts";
import { connectRemote } from "../wiring/forges.ts";
import { parseOrigin } from "./detect-forge.ts";
import type { Context } from "./doctor-context.ts";

const TIMEOUT_MS = 30_000;
const FOLDER = BRANCH_PREFIX.slice(0, BRANCH_PREFIX.indexOf("/"));
const BELOW_AN_ISSUE = new RegExp(`^(${BRANCH_PREFIX}[1-9]\\d*)/`);

/**
 * Git cannot hold both `a` and `a/b`, so a branch above or below one of ours makes every push of ours fail.
 * The same list shows whether the bases of `by_label` exist.
 */
export async function checkBranchNames(context: Context): Promise<Diagnosis[]> {
  const subject = "branches";
  const address = await addressOf(context);
  if (!address) return [];
  const branches = await listBranches(address);
  const remote = context.settings.forge.kind === "local" ? undefined : await remoteName(context.root, address.url);

  const missing = missingBases(context.settings, branches);
  const findings: Diagnosis[] = [];
  for (const branch of [...branches]) {
    const blocked = branch === FOLDER ? `any ${BRANCH_PREFIX}N` : BELOW_AN_ISSUE.exec(branch)?.[1];
    if (!blocked) continue;
    const name = freeName(branch, branches);
    branches.push(name);
    const command = remote ? renameOnServer(remote, branch, name) : renameInCheckout(context.root, branch, name);
    const notes = [
      remote ? "That closes any pull request from it or into it. " : "",
      `If it is the branch to merge into, set base_branch to ${name}.`,
    ];
    findings.push({
      level: "problem",
      subject,
      detail: `The branch ${branch} keeps ${blocked} from being pushed, since git cannot have both names.`,
      fix: `Rename it: \`${command}\`. ${notes.join("")}`,
    });
  }
  if (findings.length === 0)
    findings.push({ level: "ok", subject, detail: `No branch is in the way of ${BRANCH_PREFIX}N.` });
  return [...findings, ...missing];
}

function missingBases({ by_label }: Settings, branches: readonly string[]): Diagnosis[] {
  return Object.entries(by_label).flatMap(([label, { base_branch }]): Diagnosis[] => {
    if (base_branch === undefined || branches.includes(base_branch)) return [];
    const detail = `There is no branch ${base_branch}, so an issue with the label ${label} will wait for you.`;
    return [{ level: "problem", subject: `by_label.${label}`, detail, fix: "Create it, or correct base_branch." }];
  });
}

/** Undefined if the forge cannot be asked, which the forge's own check reports. */
async function addressOf({ root, settings, env, log }: Context): Promise<Address | undefined> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const server = (await connectRemote({ settings, env, log, clock: systemClock, signal }))?.server;
    return server ? await server.gitAddress() : { url: root };
  } catch {
    return undefined;
  }
}

/** `origin` has the user's own way of signing in, but may be another repository. */
async function remoteName(root: string, url: string): Promise<string> {
  const [origin, forge] = [(await originOf(root)) ?? "", url].map(parseOrigin);
  return origin && origin.site === forge?.site && origin.repo === forge.repo ? "origin" : url;
}
