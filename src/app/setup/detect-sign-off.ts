import { gitLine } from "../../git/git.ts";
import type { ProjectFiles } from "./project-files.ts";

const DCO_FILE = /^(\.github\/|docs\/)?dco(\.(md|txt|rst|ya?ml))?$/i;
const WORKFLOW = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;
const GUIDE = /^(\.github\/|\.gitea\/|docs?\/)?(contributing|pull_request_template)(\.\w+)?$/i;
const COMMITLINT = /^(\.commitlintrc|commitlint\.config)(\.\w+)?$/;

/** Doesn't match a workflow that only signs off its own commits, as a release workflow does. */
const CHECKS_SIGN_OFF = /^[^#\n]*(\bdco\b|(grep|check|verify|require|missing|trailers).*\b(signed-off-by|sign-?off))/im;
const ASKS =
  /signed-off-by|certificate of origin|\bDCO\b|git commit\b.* (-s|--signoff)\b|sign[- ]?off (on )?(your|all|each|every) commit/i;
const WAIVES =
  /(not|n't|no longer|never) (require|need|use|ask)|no need|not (required|necessary|needed)|\bno (DCO|sign-?off)|\boptional\b/i;

const RECENT_COMMITS = 30;
const MIN_COMMITS = 5;
const MIN_SIGNED_SHARE = 0.9;

/** The evidence, if any, that the repository requires `Signed-off-by` on each commit. */
export async function detectSignOff(root: string, { paths, read }: ProjectFiles): Promise<string | undefined> {
  const asks = (path: string): boolean => {
    if (WORKFLOW.test(path)) return CHECKS_SIGN_OFF.test(`${path}\n${read(path)}`);
    if (COMMITLINT.test(path)) return /signed-off-by["']?\s*:\s*\[\s*2\s*,\s*["']?always/.test(read(path));
    if (!GUIDE.test(path)) return DCO_FILE.test(path);
    const sentences = read(path)
      .split(/(?<=[.!?])\s|\n\s*\n/)
      .filter((sentence) => ASKS.test(sentence));
    // A heading alone doesn't say whether a sign-off is required.
    const statements = sentences.filter((sentence) => !/^\s*#[^\n]*$/.test(sentence));
    return statements.length > 0 ? statements.some((sentence) => !WAIVES.test(sentence)) : sentences.length > 0;
  };
  const file = paths.find(asks);
  if (file !== undefined) return `${file} asks for a sign-off`;
  return (await recentCommitsAreSignedOff(root)) ? "nearly all recent commits are signed off" : undefined;
}

async function recentCommitsAreSignedOff(root: string): Promise<boolean> {
  const format = "--format=%an%x09%(trailers:key=Signed-off-by,valueonly,unfold,separator=%x20)";
  // Status 128 is a branch with no commit yet.
  const log = await gitLine(["log", "--no-merges", `--max-count=${RECENT_COMMITS}`, format], {
    cwd: root,
    accept: [128],
  });
  // Dependabot signs off in every repository.
  const commits = log.split("\n").filter((line) => line !== "" && !line.includes("[bot]\t"));
  const signed = commits.filter((line) => !line.endsWith("\t"));
  return commits.length >= MIN_COMMITS && signed.length >= commits.length * MIN_SIGNED_SHARE;
}
