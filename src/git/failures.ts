import { LastingError, UserError } from "../domain/errors.ts";

/** What git prints, and what to tell the user. A row with no advice is trouble that passes. The first match counts. */
type Cause = readonly [pattern: RegExp, advice?: string];

const DISK: readonly Cause[] = [
  [
    /^remote: .*(No space left on device|Disk quota exceeded)/m,
    "The disk that holds the repository is full. Free some space there.",
  ],
  [/No space left on device|Disk quota exceeded|Out of diskspace/, "The disk is full. Free some space."],
];

const TRANSPORT: readonly Cause[] = [
  // A server that is in trouble may report it as a refusal, as Gitea's hook does when it cannot reach Gitea.
  [/returned error: (429|5\d\d)|rate limit|internal server (connection )?error|unable to contact gitea/i],
  [
    /refusing to allow .* workflow/,
    "The token may not push this workflow. Give it the permission Workflows: write, or a classic token the scope `workflow`; the Actions token can have neither. If it was the base that changed the file, `/redo implement` takes that in.",
  ],
  [/^remote: .*\barchived\b/m, "The repository is archived. Unarchive it in its settings."],
  [
    /Authentication failed|could not read (Username|Password)|returned error: 401|Git credentials for .* not found/,
    "The server did not accept git's login. Put a valid token in HYDRAFLOW_TOKEN, or check the App's id and key.",
  ],
  [
    /Permission denied \(publickey|Host key verification failed/,
    "Git cannot log in over SSH. Set up a key and a known host that work with no prompt.",
  ],
  [
    /returned error: 403|Authorization error|Permission to .* denied|\(permission denied\)/,
    "The server denies git access. Give the account write access to the repository, and its token the right to write contents.",
  ],
  [
    /\(branch is currently checked out\)/,
    "The issue's branch is checked out, so it cannot be pushed to. Switch that checkout to another branch.",
  ],
  [
    /GH013|rule violations/,
    "A rule of the repository refuses the push. Change the rule, or the commits that break it.",
  ],
  [
    /protected branch|branch .* is protected/i,
    "Branch protection refuses the push. Let this account push and force-push to branches under hydraflow/.",
  ],
  [/hook declined\)/, "A hook on the server refuses the push. Do what it asks, or have its admin allow the push."],
  [/\[remote rejected\].*\(.*(\block\b|fail|unpacker error|missing necessary objects|time.?out)/i],
  [/\[remote rejected\]/, "The server refuses the push. Do what it asks, or have its admin allow the push."],
];

const REACHES_A_SERVER = ["fetch", "push", "ls-remote", "lfs"];

/** The error for a git command that failed: a `LastingError` if only a person can end it. `printed` is git's output. */
export function gitFailure(command: string, printed: string): UserError {
  const said = `git ${command} failed: ${printed.replace(/(?<=:\/\/)[^/\s]*@/g, "")}`;
  const causes = REACHES_A_SERVER.includes(command) ? [...DISK, ...TRANSPORT] : DISK;
  const advice = causes.find(([pattern]) => pattern.test(printed))?.[1];
  return advice === undefined ? new UserError(said) : new LastingError(`${advice} ${said}`);
}
