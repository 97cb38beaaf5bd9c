import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { uptime } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { BRANCH_PREFIX } from "../../domain/branches.ts";
import { git, gitLine } from "../../git/git.ts";
import { gitDirsOf, type Repository } from "./repository.ts";

/** What our git wrote is dated within this span around its note. Some file systems round times down. */
const SPAN_MS = { before: 2000, after: 60_000 };
const PATIENCE_MS = 5000;

const intentSchema = z.object({
  branch: z.string(),
  /** Set where the branch is checked out, so that its files move too. */
  move: z.object({ worktree: z.string(), from: z.string(), to: z.string() }).optional(),
});
type Intent = z.infer<typeof intentSchema>;
type Note = Intent & { at: number };

/** Runs a git command that writes to the user's repository. If we die with it, the note says what we have to repair. */
export async function withNote<T>(mirror: string, intent: Intent, action: () => Promise<T>): Promise<T> {
  const file = join(mirror, "under-way", randomUUID());
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, JSON.stringify(intent), { flush: true });
  try {
    return await action();
  } finally {
    await rm(file, { force: true });
  }
}

/**
 * Undoes what our git left in the user's repository when it was killed too, as in a power cut: its locks, and half a
 * merge. It does nothing while any git that could own a lock is alive. Call it before any step runs.
 */
export async function recover(repository: Repository, mirror: string): Promise<void> {
  const { common } = await repository.gitDirs();
  const files = filesIn(join(mirror, "under-way"));
  const notes = files.flatMap(readNote);
  const ourBranches = join(common, "refs", "heads", dirname(BRANCH_PREFIX));
  const pushLocks = filesIn(ourBranches).filter((file) => /\/issue-\d+\.lock$/.test(file));
  if (files.length + pushLocks.length === 0) return;

  const places = [repository.root, common, ...notes.flatMap(({ move }) => move?.worktree ?? [])];
  const bootedAt = Date.now() - uptime() * 1000;
  const rebooted = [...files, ...pushLocks].every((file) => (timeOf(file) ?? 0) < bootedAt);
  if (!rebooted && !(await gitHasLeft(places))) return;

  for (const lock of pushLocks) rmSync(lock, { force: true });
  for (const note of notes) await undo(repository, note, rebooted ? bootedAt : Infinity);
  for (const file of files) rmSync(file, { force: true });
}

async function undo(repository: Repository, { branch, move, at }: Note, diedBy: number): Promise<void> {
  const isOurs = (file: string): boolean => {
    const time = timeOf(file);
    return time !== undefined && time >= at - SPAN_MS.before && time <= Math.min(at + SPAN_MS.after, diedBy);
  };
  const checkedOut = move && existsSync(join(move.worktree, ".git")) ? move : undefined;
  const { own, common } = await gitDirsOf(checkedOut?.worktree ?? repository.root);
  const locks = [
    join(common, "refs", "heads", `${branch}.lock`),
    ...(checkedOut
      ? ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock"].map((name) => join(own, name))
      : []),
    ...["packed-refs.lock", "packed-refs.new"].map((name) => join(common, name)),
  ];
  for (const lock of locks.filter(isOurs)) rmSync(lock, { force: true });
  if (checkedOut) await putFilesBack(checkedOut, isOurs);
}

/** git writes the files, then the index, then the ref. Only what the merge's commit also holds is taken away. */
async function putFilesBack(
  { worktree: cwd, from, to }: NonNullable<Intent["move"]>,
  isOurs: (file: string) => boolean,
): Promise<void> {
  if ((await gitLine(["rev-parse", "--verify", "--quiet", "HEAD"], { cwd, accept: [1] })) !== from) return;
  // It refuses, and changes nothing, where the user has edited one of those files since.
  await git(["read-tree", "-m", "-u", to, from], { cwd, accept: [128] });

  const { stdout } = await git(["diff-tree", "-r", "-z", from, to], { cwd, accept: [128] });
  const changes = [...stdout.matchAll(/:\d+ \d+ \w+ (\w+) (\w)\0([^\0]+)\0/g)].map(([, blob, status, path = ""]) => {
    return { blob, status, path, file: join(cwd, path) };
  });
  const written = changes.filter(({ file }) => isOurs(file) && lstatSync(file).isFile() && !file.includes("\n"));
  const input = written.map(({ file }) => `${file}\n`).join("");
  const blobs = (await gitLine(["hash-object", "--stdin-paths"], { cwd, input })).split("\n");
  for (const [index, { blob, file }] of written.entries()) {
    if (blobs[index] === blob || lstatSync(file).size === 0) rmSync(file);
  }
  const missing = changes.filter(({ status, file }) => status !== "A" && timeOf(file) === undefined);
  const paths = missing.map(({ path }) => `${path}\0`).join("");
  await git(["checkout-index", "--quiet", "--index", "-z", "--stdin"], { cwd, input: paths, accept: [1, 128] });
}

/** After a plain kill our git lives on and finishes by itself, which is worth a short wait. Only `/proc` can tell. */
async function gitHasLeft(places: readonly string[]): Promise<boolean> {
  if (!existsSync("/proc/self/cwd")) return false;
  for (let waited = 0; waited < PATIENCE_MS; waited += 50) {
    if (!readdirSync("/proc").some((pid) => /^\d+$/.test(pid) && isGitIn(pid, places))) return true;
    await sleep(50);
  }
  return false;
}

function isGitIn(pid: string, places: readonly string[]): boolean {
  try {
    if (!/^git\b/.test(readFileSync(`/proc/${pid}/comm`, "utf8"))) return false;
    const cwd = `${readlinkSync(`/proc/${pid}/cwd`)}/`;
    return places.some((place) => cwd.startsWith(`${place}/`));
  } catch {
    return false; // It has ended, or is another user's.
  }
}

/** A note that is not whole was cut off before git started. */
function readNote(file: string): Note[] {
  try {
    return [{ ...intentSchema.parse(JSON.parse(readFileSync(file, "utf8"))), at: lstatSync(file).mtimeMs }];
  } catch {
    return [];
  }
}

function timeOf(file: string): number | undefined {
  try {
    return lstatSync(file).mtimeMs;
  } catch {
    return undefined;
  }
}

function filesIn(folder: string): string[] {
  const isFolder = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
