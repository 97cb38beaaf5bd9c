import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { detectSignOff } from "../../../src/app/setup/detect-sign-off.ts";
import { checkHooks, checkSigningKey, checkSignOff } from "../../../src/app/setup/doctor-commits.ts";
import { findOnPath } from "../../../src/process/paths.ts";
import { runGit, scratchFolder, scratchRepository, writeFiles } from "../../support/git.ts";
import { contextOf, filesOf } from "./support.ts";

type Texts = Record<string, string>;
const HOOK = "#!/bin/sh\nnpm run lint\n";

function emptyRepository(executables: Texts = {}) {
  const root = scratchFolder();
  runGit(root, "init", "--quiet");
  writeFiles(root, executables);
  for (const path of Object.keys(executables)) chmodSync(join(root, path), 0o755);
  return root;
}

test.each<[Texts, string, string?]>([
  [{ ".git/hooks/commit-msg": HOOK }, ".git/hooks/commit-msg"],
  [{ "tools/hooks/pre-commit": HOOK, ".git/hooks/pre-push": HOOK }, "tools/hooks/pre-commit", "tools/hooks"],
  [{ ".husky/pre-commit": "npx lint-staged", ".husky/_/commit-msg": HOOK }, ".husky/pre-commit", ".husky/_"],
  [{ "lefthook.yml": "", ".git/hooks/pre-commit": "call_lefthook run pre-commit" }, "lefthook.yml"],
  [{ ".pre-commit-config.yaml": "" }, ".pre-commit-config.yaml"],
  [{ "package.json": '{"simple-git-hooks": {"pre-commit": "x"}}' }, "package.json"],
  [{ ".git/hooks/pre-push": 'git lfs pre-push "$@"\nmake test\n' }, ".git/hooks/pre-push"],
])("with %j, doctor says that the hooks of %s do not run", async (texts, source, hooksPath) => {
  const root = emptyRepository(texts);
  if (hooksPath) runGit(root, "config", "core.hooksPath", hooksPath);
  expect(await checkHooks(contextOf(root))).toMatchObject([
    {
      level: "warning",
      detail: expect.stringContaining(`of ${source} are`),
      fix: expect.stringContaining("check_command"),
    },
  ]);
});

test("samples, Git LFS's hooks, a disabled hook, and hooks that the check runs are no reason to warn", async () => {
  const root = emptyRepository({
    ".git/hooks/pre-commit.sample": HOOK,
    ".git/hooks/pre-push": '#!/bin/sh\ncommand -v git-lfs >/dev/null || exit 2\ngit lfs pre-push "$@"\n',
    ".git/hooks/post-checkout": HOOK,
    ".pre-commit-config.yaml": "",
  });
  writeFiles(root, { ".git/hooks/commit-msg": HOOK });
  expect(await checkHooks(contextOf(root, { check_command: "pre-commit run -a" }))).toEqual([]);
});

test("a linked worktree has the hooks of the main one", async () => {
  const { root, git, write } = scratchRepository();
  write({ ".git/hooks/pre-commit": HOOK });
  chmodSync(join(root, ".git/hooks/pre-commit"), 0o755);
  git("worktree", "add", "--quiet", "../linked");
  expect(await checkHooks(contextOf(join(root, "../linked")))).toMatchObject([
    { detail: expect.stringContaining(`${root}/.git/hooks/pre-commit`) },
  ]);
});

test.each<[Texts, boolean]>([
  [{ DCO: "" }, true],
  [{ ".github/dco.yml": "" }, true],
  [{ "docs/CONTRIBUTING.rst": "Use ``git commit -s``." }, true],
  [{ "CONTRIBUTING.md": "Commits without Signed-off-by will not be merged." }, true],
  [{ ".github/workflows/ci.yml": "steps:\n  - uses: someone/dco-check@v1" }, true],
  [{ ".gitea/workflows/ci.yml": "run: git log -1 | grep '^Signed-off-by:'" }, true],
  [{ "CONTRIBUTING.md": "## DCO\n\nWe do not require a DCO. A maintainer signs off on each design." }, false],
  [{ ".github/workflows/release.yml": "message: |\n  Release\n\n  Signed-off-by: bot" }, false],
  [{ "vendor/lib/DCO": "", "src/dco.ts": "" }, false],
])("the files %j ask for a sign-off: %s", async (texts, asked) => {
  expect((await detectSignOff(emptyRepository(), filesOf(texts))) !== undefined).toBe(asked);
});

test("doctor names git.sign_off once nearly all recent commits are signed off, unless it is set", async () => {
  const { root, git } = scratchRepository();
  const signOff = (times: number) => {
    for (let count = 0; count < times; count++) git("commit", "--quiet", "--allow-empty", "--signoff", "-m", "Change");
  };
  signOff(4);
  expect(await checkSignOff(contextOf(root))).toEqual([]);
  signOff(5);
  expect(await checkSignOff(contextOf(root))).toMatchObject([{ level: "warning", subject: "git.sign_off" }]);
  expect(await checkSignOff(contextOf(root, { git: { sign_off: true } }))).toEqual([]);
});

test.skipIf(!findOnPath("ssh-keygen", process.env.PATH))("doctor says what is wrong with a signing key", async () => {
  const { root, commit } = scratchRepository({ "notes.txt": "no key" });
  const keys = scratchFolder();
  const make = (path: string, passphrase = "") => {
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path]);
    return path;
  };
  const said = async (signing_key: string) =>
    (await checkSigningKey(contextOf(root, { git: { signing_key }, sandbox: "off" })))
      .map(({ level, detail }) => `${level}: ${detail}`)
      .join();

  expect(await said("~/gone")).toBe(`problem: ${root}/gone does not exist.`);
  expect(await said(make(join(keys, "locked"), "passphrase"))).toMatch(/^problem: .* cannot sign/);
  expect(await said(make(join(keys, "good")))).toMatch(/^warning: .*agents and commands can read it/);
  make(join(root, "key"));
  commit();
  expect(await said("key")).toMatch(/^problem: .* is committed/);
});
