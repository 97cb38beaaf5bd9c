import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runGit, scratchClone } from "../support/git.ts";
import { branchesFor, fixture } from "../workspace/fixture.ts";
import { land } from "./land.ts";

const PATHS = ["notes.md", "logo.png", "src/a.txt", "src/b.txt", "lib/c.txt", "src", "run.log", "ü ber.txt"];
const LINES = Array.from({ length: 12 }, (_, n) => `line ${n}\n`);
const START = {
  "notes.md": LINES.join(""),
  "logo.png": "\0logo",
  "src/a.txt": `a\n${LINES.join("")}`,
  "src/b.txt": `b\n${LINES.toReversed().join("")}`,
};

const path = fc.constantFrom(...PATHS);
const attributes = fc.subarray([
  "*.md merge=union",
  "*.txt -merge",
  "*.txt text eol=crlf",
  "* text=auto",
  "*.png binary",
]);
// Once line endings are set anew, what `git add --all` stores depends on the second in which a file was checked out.
const mergeAttributes = fc.subarray(["*.md merge=union", "*.md merge", "*.txt -merge", "*.txt merge=union"]);
const ignores = fc.subarray(["*.log", "lib/", "!run.log", "ü*"]);
const edit = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      do: fc.constant("edit"),
      path: fc.constantFrom(...Object.keys(START)),
      at: fc.constantFrom(0, 6, 99),
    }),
  },
  { weight: 2, arbitrary: fc.record({ do: fc.constantFrom("write", "binary", "delete", "chmod", "link"), path }) },
  fc.record({ do: fc.constant("rename"), path, to: fc.constantFrom(...PATHS, "moved") }),
  fc.record({
    do: fc.constant("rules"),
    path: fc.constantFrom(".gitattributes", "src/.gitattributes"),
    lines: mergeAttributes,
  }),
  fc.record({ do: fc.constant("rules"), path: fc.constant(".gitignore"), lines: ignores }),
);
const history = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 });
const scenario = fc.record({
  attributes,
  ignores,
  ours: history,
  theirs: history,
  method: fc.constantFrom("squash", "merge", "rebase"),
});

/** Makes the same edits in any folder. `side` goes into the text, so that the two sides differ. */
function apply(root: string, edits, side: string) {
  const isFile = (file: string) => existsSync(file) && lstatSync(file).isFile();
  const clear = (file: string) => {
    if (!lstatSync(dirname(file), { throwIfNoEntry: false })?.isDirectory()) rmSync(dirname(file), { force: true });
    mkdirSync(dirname(file), { recursive: true });
    rmSync(file, { recursive: true, force: true });
    return file;
  };
  for (const step of edits) {
    const file = join(root, step.path);
    if (step.do === "edit" && isFile(file)) {
      writeFileSync(
        file,
        readFileSync(file, "utf8")
          .split(/(?<=\n)/)
          .toSpliced(step.at, 0, `${side}\n`)
          .join(""),
      );
    }
    if (step.do === "write") writeFileSync(clear(file), `${side}\r\n`);
    if (step.do === "binary") writeFileSync(clear(file), `\0${side}`);
    if (step.do === "delete") clear(file);
    if (step.do === "chmod" && isFile(file)) chmodSync(file, 0o755);
    if (step.do === "link") symlinkSync(side, clear(file));
    if (step.do === "rules") {
      const before = isFile(file) ? readFileSync(file, "utf8") : "";
      writeFileSync(clear(file), [before, ...step.lines].join("\n"));
    }
    if (step.do === "rename" && existsSync(file) && !step.to.startsWith(step.path) && !step.path.startsWith(step.to)) {
      renameSync(file, clear(join(root, step.to)));
    }
  }
}

const SEEDS = Array.from({ length: Number(process.env.MERGE_SEEDS ?? 16) }, (_, index) => index + 1);

test.each(SEEDS)(
  "seed %i: what lands is the tree that `git merge` gives, or its conflicts are reported",
  async (seed) => {
    const [{ attributes, ignores, ours, theirs, method }] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
    const rules = { ".gitattributes": attributes.join("\n"), ".gitignore": ignores.join("\n") };
    const world = await fixture({ files: { ...START, ...rules } });
    const { user, repository, workspace, change, mirrorGit } = world;

    // The reference is a person with a clone, `git add --all` and `git merge`.
    const person = scratchClone(user.root);
    person.git("switch", "--create", "change");
    let head = world.start;
    for (const edits of ours) {
      for (const root of [workspace.directory, person.root]) apply(root, edits, "ours");
      person.commit();
      head = await change({}, head);
      await world.checkout(head);
    }
    expect(mirrorGit("ls-tree", "-r", head)).toBe(person.git("ls-tree", "-r", "HEAD"));

    for (const edits of theirs) {
      apply(user.root, edits, "theirs");
      user.commit();
    }
    user.git("clean", "-ffdx");
    const reference = scratchClone(user.root);
    reference.git("fetch", person.root, "change");
    const { base } = await repository.fetch(branchesFor(1));
    const trial = await repository.merge(head, base);
    try {
      reference.git("merge", "--no-edit", "FETCH_HEAD");
    } catch (error) {
      expect(error.stdout).toContain("CONFLICT");
      const named = (paths: string[]) => paths.map((each) => each.replace(/~.*/, "")).sort();
      const unmerged = runGit(reference.root, "diff", "--name-only", "--diff-filter=U", "-z")
        .split("\0")
        .filter(Boolean);
      expect(trial.conflicts).not.toEqual([]);
      expect(named([...trial.conflicts])).toEqual(expect.arrayContaining(named(unmerged)));
      expect(await land(world, head, { method })).toMatchObject({ kind: "refused" });
      expect(user.git("rev-parse", "main")).toBe(base);
      return;
    }
    const expected = reference.git("ls-tree", "-r", "HEAD");
    expect([trial.conflicts, mirrorGit("ls-tree", "-r", trial.commit)]).toEqual([[], expected]);
    await land(world, head, { method });
    expect(user.git("ls-tree", "-r", "main")).toBe(expected);
  },
);

test("both sides' lines are kept under merge=union, but not where only the change asks for that", async () => {
  const { user, repository, change, checkout, mirrorGit } = await fixture({
    files: { ".gitattributes": "CHANGELOG.md merge=union\n", "CHANGELOG.md": "start\n", "a.txt": "start\n" },
  });
  const appended = await change({ "CHANGELOG.md": "start\nours\n" });
  await checkout();
  const lenient = await change({ ".gitattributes": "* merge=union\n", "a.txt": "start\nours\n" });
  user.commit({ "CHANGELOG.md": "start\ntheirs\n", "a.txt": "start\ntheirs\n" });
  const { base } = await repository.fetch(branchesFor(1));

  const { commit } = await repository.merge(appended, base);
  expect(mirrorGit("show", `${commit}:CHANGELOG.md`)).toBe("start\ntheirs\nours");
  expect(await repository.dependsOnAttributes(appended, base)).toBe(true);
  expect((await repository.merge(lenient, base)).conflicts).toEqual(["a.txt"]);
});

test("a clash of renamed folders, which git puts in no file, is named by its folder", async () => {
  const { user, repository, change } = await fixture({ files: { "old/a": "a\n", "old/b": "b\n" } });
  const head = await change({ "old/new": "new\n" });
  user.commit({ old: null, "one/a": "a\n", "two/b": "b\n" });
  expect((await repository.merge(head, (await repository.fetch(branchesFor(1))).base)).conflicts).toEqual(["old"]);
});
