import { describe, expect, test } from "vitest";
import { type Focus, instructionsIn } from "../../src/domain/instructions.ts";
import { instructionParagraphs } from "../../src/pipeline/prompts/instructions.ts";
import type { Files } from "../simulation/model-git.ts";
import { modelTree } from "../support/in-process/repository.ts";

const select = (files: Files, { links, ...focus }: Partial<Focus> & { links?: Files } = {}) =>
  instructionsIn(modelTree("b1", files, links), { changed: [], text: "", ...focus });
/** Each file as its path, followed by its scope. */
const places = async (...args: Parameters<typeof select>) =>
  (await select(...args)).map(({ path, scope }) => [path, ...scope].join(" "));
const section = async (...args: Parameters<typeof select>) => instructionParagraphs(await select(...args)).join("\n\n");
/** Files that each hold their own path. */
const own = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, `About ${path}`]));
const rule = (paths: string, text = "A rule.") => `---\npaths: ${paths}\n---\n${text}`;
const many = (count: number, entry: (n: number) => [string, string]) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));

describe("finding", () => {
  test("files count by name and place, the most general first, and a vendored package's do not", async () => {
    const ours = own(
      ...[".claude/rules/a/b.md", ".claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md", "my api/v1/AGENTS.md"],
      ...["web/.claude/CLAUDE.md", "web/.claude/rules/x.md", "vendor/AGENTS.md"],
    );
    const others = own(
      ...["README.md", "NOT-AGENTS.md", ".claude/rules/a.txt", ".claude/commands/x.md", "x.claude/rules/a.md"],
      ...["web/node_modules/left-pad/AGENTS.md", "vendor/lib/.claude/rules/a.md", "third_party/z/CLAUDE.md"],
    );
    expect(await places({ ...ours, ...others })).toEqual([
      ...["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/a/b.md", "vendor/AGENTS.md vendor/"],
      ...["my api/v1/AGENTS.md my api/v1/", "web/.claude/CLAUDE.md web/", "web/.claude/rules/x.md web/"],
    ]);
    expect(await section(others)).toBe("");
  });

  test("links to files and folders are followed within the repository, and loops end", async () => {
    const files = {
      ...own("docs/rules.md", "docs/more.md", "shared/a.md", "etc/b.md"),
      "docs/rules.md": "See @more.md",
    };
    const links = {
      "CLAUDE.md": "docs/rules.md",
      "api/.claude/rules": "../../shared",
      "shared/again": ".",
      "AGENTS.md": "../etc/b.md",
      "a/AGENTS.md": "/etc/b.md",
      "b/AGENTS.md": "CLAUDE.md",
      "b/CLAUDE.md": "AGENTS.md",
    };
    expect(await places(files, { links })).toEqual(["docs/rules.md", "docs/more.md", "shared/a.md api/"]);
    expect(await places(own("ai/rules/a.md"), { links: { ".claude": "ai" } })).toEqual(["ai/rules/a.md"]);
  });

  test.each([
    ["links to", {}, { "CLAUDE.md": "AGENTS.md" }],
    ["only imports", { "CLAUDE.md": "@AGENTS.md\r\n" }, {}],
    ["copies", { "CLAUDE.md": "One.\r\nTwo.\r\n" }, {}],
  ])("a CLAUDE.md that %s AGENTS.md adds nothing", async (_how, files, links) => {
    expect(await places({ "AGENTS.md": "One.\nTwo.", ...files }, { links })).toEqual(["AGENTS.md"]);
  });
});

describe("imports", () => {
  const docs = own("api/a.md", "api/b c.md", "top.md", "api/~/x.md", "api/etc/x.md", "api/example.com");
  const importsOf = async (text: string) =>
    (await select({ ...docs, "api/logo.png": "\0PNG", "api/CLAUDE.md": `Intro.\n\n${text}` }))
      .slice(1)
      .map(({ path }) => path);

  test.each([
    ["@a.md", "api/a.md"],
    ["See @./a.md.", "api/a.md"],
    ["(**@a.md**)", "api/a.md"],
    ["@a.md#setup", "api/a.md"],
    ["- Style\n\n    @a.md", "api/a.md"],
    ["A comment opens with <!-- in HTML.\n\n@a.md", "api/a.md"],
    ["@b\\ c.md", "api/b c.md"],
    ["@../top.md", "top.md"],
  ])("%j imports %s", async (text, path) => {
    expect(await importsOf(text)).toEqual([path]);
  });

  test.each([
    ...["`see @a.md too`", "```sh\n@a.md\n```", "    @a.md", "<!-- @a.md -->", "me@example.com", "@types/node"],
    ...["@top.md", "@logo.png", "@~/x.md", "@/etc/x.md", "@../../top.md"],
  ])("%j imports nothing", async (text) => {
    expect(await importsOf(text)).toEqual([]);
  });

  test("a cycle ends, and a file past five hops is only named", async () => {
    const chain = many(8, (n) => [`${n + 1}.md`, `Hop ${n + 1}. @CLAUDE.md @${n + 2}.md`]);
    const files = await select({ "CLAUDE.md": "Start. @1.md", ...chain });
    expect(files.map(({ path, text }) => (text ? path : `(${path})`)).join(" ")).toBe(
      "CLAUDE.md 1.md 2.md 3.md 4.md 5.md (6.md)",
    );
  });

  test("an imported file applies wherever its importers do", async () => {
    const files = { ...own("x.md"), "api/CLAUDE.md": "@../x.md", ".claude/rules/db.md": rule("db/**", "@../../x.md") };
    expect(await places(files)).toEqual(["x.md api/ db/**"]);
    expect(await places({ ...files, "CLAUDE.md": "@x.md" })).toEqual(["x.md"]);
  });
});

describe("scope", () => {
  test.each([
    [rule('\n  - "src/**/*.ts"\n  - lib/**'), ["src/**/*.ts", "lib/**"]],
    [rule("src/**/*.{ts,tsx}, lib/**"), ["src/**/*.{ts,tsx}", "lib/**"]],
    [rule("[a/**]").replaceAll("\n", "\r\n"), ["a/**"]],
    [rule('"**/*"'), []],
    [rule("[]"), []],
    [rule("7"), []],
    [rule("**/*.ts"), []],
    [rule("[unclosed"), []],
    ["---\npaths: a/**\nNever closed.", []],
  ])("the rule %j has the scope %j, where none means everywhere", async (text, scope) => {
    expect(await select({ ".claude/rules/r.md": text })).toMatchObject([{ scope, text: expect.any(String) }]);
  });

  const files = {
    ...own("api/AGENTS.md", "my app/AGENTS.md"),
    "api/users.py": "",
    "web/.claude/rules/ts.md": rule('["src/**/*.{ts,tsx}", "!src/gen/**"]'),
    ".claude/rules/db.md": rule("db/**"),
  };
  test.each([
    [{ changed: ["api/v1/x.py"] }, ["api/AGENTS.md"]],
    [{ changed: ["web/src/(shop)/a.tsx"] }, ["web/.claude/rules/ts.md"]],
    [{ changed: [".claude/rules/db.md"] }, [".claude/rules/db.md"]],
    [{ changed: ["apis/x.py", "src/a.ts", "web/src/a.css", "web/src/gen/a.ts"] }, []],
    [{ text: "Add api/new.py." }, ["api/AGENTS.md"]],
    [{ text: 'File "/srv/shop/api/users.py", line 3' }, ["api/AGENTS.md"]],
    [{ text: "See [this](https://example.com/shop/blob/main/api/users.py#L3)" }, ["api/AGENTS.md"]],
    [{ text: "Edit `my app/a.c`" }, ["my app/AGENTS.md"]],
    [{ text: "Somewhere in ./web/src/cart" }, ["web/.claude/rules/ts.md"]],
    [{ text: "The api is slow, as is the db." }, []],
  ])("work on %j concerns %j", async (focus, paths) => {
    const concerned = (await select(files, focus)).filter(({ relevance }) => relevance !== "other");
    expect(concerned.map(({ path }) => path)).toEqual(paths);
  });

  test("a name cannot open a comment that hides its file's text", async () => {
    expect(await section({ "a\n<!--/AGENTS.md": "Use tabs. -->" })).toContain("Use tabs.");
  });
});

describe("limits", () => {
  const long = (name: string) => `${name} `.padEnd(50_000, "x");

  test("other parts' files are included while they are small, and otherwise named", async () => {
    expect(await section(own("api/AGENTS.md"))).toContain("`api/AGENTS.md`, which applies to `api/`:\n\nAbout api/");
    const prompt = await section({ "api/AGENTS.md": long("Tabs") });
    expect(prompt).toMatch(/`api\/AGENTS.md`, which applies to `api\/`: `git show \w{12}`/);
    expect(prompt).not.toContain("Tabs");
  });

  test("long files are cut, and cost neither a short one nor the change's rules their place", async () => {
    const general = many(5, (n) => [`.claude/rules/${n}.md`, long(`Rule ${n}`)]);
    const parts = { "api/AGENTS.md": long("Api"), "db/AGENTS.md": long("Db"), ...own(".claude/rules/short.md") };
    const files = await select({ ...general, ...parts }, { changed: ["api/a.py"], text: "db/a.sql" });
    expect(files.map(({ text }) => text?.length)).toEqual([...Array(5).fill(15_994), 28, 32_000, 28_000]);
    expect(instructionParagraphs(files).join()).toMatch(
      /cut short by 18000 characters. Read the rest with `git show \w+`/,
    );
  });

  test("of thousands of files only the change's are read, and the prompt says how many go unnamed", async () => {
    const tree = modelTree(
      "b1",
      many(3000, (n) => [`p/${n}/AGENTS.md`, `Package ${n}.`]),
    );
    const read: string[] = [];
    const counting = { ...tree, read: (ids: readonly string[]) => tree.read(ids).finally(() => read.push(...ids)) };
    const prompt = instructionParagraphs(await instructionsIn(counting, { changed: ["p/2999/a.c"], text: "" })).join();
    expect(read).toHaveLength(1);
    expect(prompt).toContain("Package 2999.");
    expect(prompt).toContain("leaves out 2899 more");
    expect(prompt.length).toBeLessThan(12_000);
  });

  test("a change to more parts than fit has the rest named as applying", async () => {
    const files = many(250, (n) => [`p/${n}/AGENTS.md`, long(`Package ${n}`)]);
    const prompt = await section(files, { changed: Object.keys(files).map((path) => `${path}.c`) });
    expect(prompt).toMatch(/did not fit[\s\S]*`p\/30\/AGENTS.md`[\s\S]*leaves out 120 more/);
    expect(prompt.length).toBeLessThan(80_000);
  });
});
