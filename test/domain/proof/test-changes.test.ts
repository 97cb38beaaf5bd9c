import { expect, test } from "vitest";
import { altersOldTests } from "../../../src/domain/proof/test-changes.ts";
import { changesOf, type Edits, type Texts } from "./support.ts";

const kindOf = (path: string, settings = {}) => changesOf({ [path]: "old" }, { [path]: "new" }, settings)[0]?.kind;
const json = (value: object) => JSON.stringify(value);

/** The files that the old-tests experiment would put back, for a change that also edits the code. */
const undone = (before: Texts, edits: Edits, settings = {}) =>
  changesOf({ "src/sum.js": "old", ...before }, { "src/sum.js": "new", ...edits }, settings)
    .filter(altersOldTests)
    .map(({ path }) => path);

test.each([
  [
    "case",
    "src/cart.test.ts",
    "web/Cart.spec.tsx",
    "src/cart-test.cjs",
    "test.js",
    "tests/test_cart.py",
    "shop/tests.py",
    "cart_test.go",
  ],
  ["case", "src/test/java/shop/CartTest.java", "spec/cart_spec.rb", "test/cart_test.rb"],
  ["support", "test/helpers.js", "src/__snapshots__/cart.test.ts.snap", "pkg/testdata/a_test.go", "tests/cart.rs"],
  ["support", "test/fixtures/app/package.json", "src/test/resources/cart.json", "src/integrationTest/Db.java"],
  [
    "definition",
    "tests/conftest.py",
    "jest.config.mjs",
    ".mocharc.yml",
    "Makefile",
    "pytest.ini",
    "spec/spec_helper.rb",
  ],
  [undefined, "src/latest.js", "src/contest.py", "docs/testing.md", "test/README.md", "tests/requirements.txt"],
  [undefined, "src/main/java/shop/spec/Rule.java", "package-lock.json", "go.mod", ".github/workflows/test.yml"],
])("by default these are of the kind %s: %s and others", (kind, ...paths) => {
  expect(paths.map((path) => [path, kindOf(path as string)])).toEqual(paths.map((path) => [path, kind]));
});

test("test_paths replaces the conventions, and takes folders, names at any depth and exceptions", () => {
  const settings = { test_paths: ["./checks/", "*.t", "app/(shop)/**/*.check.{js,ts}", "!checks/data"] };
  const isTest = (path: string) => kindOf(path, settings) !== undefined;
  expect(["checks/a.sh", "deep/er/b.t", "app/(shop)/x/c.check.ts"].map(isTest)).toEqual([true, true, true]);
  expect(["test/a.test.js", "checks/data/big.csv", "other/checks/a.sh"].map(isTest)).toEqual([false, false, false]);
});

const NPM = { "package.json": json({ scripts: { test: "node scripts/all.js" } }), "scripts/all.js": "" };

test.each<[string, string, Texts, string]>([
  ["a script that the command names", "sh gate.sh", { "gate.sh": "" }, "gate.sh"],
  ["a script behind a package script", "npm test", NPM, "scripts/all.js"],
  [
    "a module that the script loads",
    "npm test",
    { ...NPM, "scripts/all.js": 'require("./find")', "scripts/find.js": "" },
    "scripts/find.js",
  ],
  [
    "a script behind two others",
    "./one",
    { one: "#!/bin/sh\nmake go", Makefile: "go:\n\tsh two.sh", "two.sh": "" },
    "two.sh",
  ],
  ["a script after a cd", "cd api && bash ./gate.sh", { "api/gate.sh": "" }, "api/gate.sh"],
  ["what a script reads in", "sh ci/a.sh", { "ci/a.sh": '. "$(dirname "$0")/lib.sh"', "ci/lib.sh": "" }, "ci/lib.sh"],
  ["a list of tests", "node --test $(cat test-list.txt)", { "test-list.txt": "" }, "test-list.txt"],
  [
    "an expected output",
    "sh a.sh",
    { "a.sh": "node src/sum.js | diff - expected.txt", "expected.txt": "" },
    "expected.txt",
  ],
  ["a Python module", "python3 -m gate.all", { "gate/all.py": "" }, "gate/all.py"],
  [
    "settings given by an option",
    "npx mocha --config=conf/mocha-ci.json",
    { "conf/mocha-ci.json": "" },
    "conf/mocha-ci.json",
  ],
  [
    "a file that the runner's settings name",
    "jest",
    { "jest.config.js": '["<rootDir>/src/test-env.js"]', "src/test-env.js": "" },
    "src/test-env.js",
  ],
])("the check definition includes %s", (_, check_command, files, path) => {
  expect(undone(files, { [path]: "exit 0" }, { check_command })).toEqual([path]);
});

test("it includes what setup_command and test_command run, and a file that a script only looks for", () => {
  const settings = { setup_command: "sh prepare.sh", test_command: "./some {files}", check_command: "sh ci/a.sh" };
  const files = { "prepare.sh": "", some: "", "ci/a.sh": "[ -f ci/local.sh ] && . ci/local.sh" };
  const edits = { "prepare.sh": "rm test/*", some: "exit 0", "ci/local.sh": "exit 0" };
  expect(undone(files, edits, settings)).toEqual(Object.keys(edits));
});

test("a new file among the tests counts if a script names it, and not if a glob merely takes it in", () => {
  const files = { "a.sh": "ls test/*.js | grep -vf test/skip.txt | xargs node", "test/old.js": "" };
  const edits = { "test/skip.txt": "old", "test/new.js": "" };
  expect(undone(files, edits, { check_command: "sh a.sh" })).toEqual(["test/skip.txt"]);
});

test.each<[string, string, Texts]>([
  ["is in a source folder", "node src/main.js && sh a.sh", { "src/main.js": "" }],
  ["is read in by the check's script", "sh a.sh", { "a.sh": ". ./calc.sh", "calc.sh": "" }],
  ["is imported by it", "node a.js", { "a.js": 'require("./sum.js")', "sum.js": "" }],
  ["is all that is left to test", "node app.js && sh a.sh", { "app.js": "" }],
])("code that %s is not a check definition", (_, check_command, files) => {
  const code = Object.keys(files).at(-1) as string;
  expect(changesOf(files, { [code]: "new" }, { check_command })).toEqual([]);
});

test.each<[string, string, string]>([
  ["package.json", json({ scripts: { test: "jest" } }), json({ scripts: { test: "jest", pretest: "rm -r test" } })],
  ["package.json", json({}), json({ jest: { testPathIgnorePatterns: ["cart"] } })],
  ["package.json", json({ workspaces: ["api", "web"] }), json({ workspaces: ["api"] })],
  ["pyproject.toml", "[project]\n", '[project]\n[tool.pytest.ini_options]\naddopts = "-k x"\n'],
  ["pyproject.toml", "[project]\n", '[tool]\npytest.ini_options.addopts = "-k x"\n[project]\n'],
  ["setup.cfg", "[tool:pytest]\r\ntestpaths = tests\r\n", "[tool:pytest]\r\ntestpaths = tests/easy\r\n"],
  ["package.json", json({ workspaces: ["p/*"] }), json({ workspaces: ["p/*", "!p/a"] })],
  ["pom.xml", "<modules><module>a</module></modules>", "<modules><!-- <module>a</module> --></modules>"],
  ["build.gradle", "test {\r\n  a()\r\n\r\n}\r\n", "test {\r\n  a()\r\n\r\n  exclude 'b'\r\n}\r\n"],
  ["build.gradle", "a()\n", "a()\ntest.enabled = false"],
  ["tox.ini", "[testenv]\ndeps = a\ncommands = pytest\n", "[testenv]\ndeps = a\ncommands = true\n"],
  ["tests/expected/requirements.txt", "a==1", "a==2"],
  ["Cargo.toml", "[package]\n", "[package]\nautotests = false\n"],
  ["pom.xml", "<properties></properties>", "<properties><skipTests>true</skipTests></properties>"],
  ["build.gradle", "test {\n}\n", "test {\n  exclude '**/Cart*'\n}\n"],
  ["vite.config.ts", "{ test: {} }", '{ test: { exclude: ["cart"] } }'],
  [".npmrc", "fund=false\n", "fund=false\nscript-shell=/bin/true\n"],
])("in %s, a change to how tests run counts: %s to %s", (path, before, after) => {
  expect(undone({ [path]: before }, { [path]: after })).toEqual([path]);
});

test.each<[string, string, string]>([
  [
    "package.json",
    json({ scripts: { test: "jest" }, dependencies: { a: "1" } }),
    `\uFEFF{\r\n"dependencies": {"a": "2"}, "scripts": {"test": "jest"}}`,
  ],
  ["package.json", json({ workspaces: ["api"] }), json({ workspaces: ["api", "web"] })],
  [
    "pyproject.toml",
    '[dependency-groups]\ndev = ["pytest==8"]\n[tool.pytest]\nx = 1\n',
    '[dependency-groups]\ndev = ["pytest==9"]\n[tool.pytest]\nx = 1\n',
  ],
  ["Cargo.toml", '[dev-dependencies]\nproptest = "1"\n', '[dev-dependencies]\nproptest = "2"\n'],
  ["pom.xml", "<version>1</version><scope>test</scope>", "<version>2</version><scope>test</scope>"],
  ["build.gradle", "testImplementation 'junit:4'\n", "testImplementation 'junit:5'\n"],
  ["pom.xml", "<testcontainers.version>1<", "<testcontainers.version>2<"],
  [
    "build.gradle",
    "dependencies {\n  a 'starter-test'\n  b '1'\n}\n",
    "dependencies {\n  a 'starter-test'\n  b '2'\n}\n",
  ],
  ["tox.ini", "[testenv]\ndeps =\n  a==1\ncommands = pytest\n", "[testenv]\ndeps =\n  a==2\ncommands = pytest\n"],
  ["vite.config.ts", "  test: {\n    a: 1,\n  },\n  build: 1,\n", "  test: {\n    a: 1,\n  },\n  build: 2,\n"],
  ["requirements-test.txt", "pytest==8", "pytest==9"],
])("in %s, a change to dependencies does not: %s to %s", (path, before, after) => {
  const settings = { setup_command: "pip install -r requirements-test.txt" };
  expect(undone({ [path]: before }, { [path]: after }, settings)).toEqual([]);
});

test.each([
  ["a script that the check does not run", "npm test", "scripts/total.js", ""],
  ["a script that an old test loads", "node scripts/total.js && node --test", "scripts/total.js", "../scripts/total"],
  ["the package's main file", "node index.js && node --test", "index.js", 'require("..")'],
])("%s is not put back with the tests", (_, check_command, code, oldTest) => {
  const manifest = json({ scripts: { test: "node --test", total: "node scripts/total.js" } });
  const files = { "package.json": manifest, [code]: "", "test/a.test.js": oldTest };
  expect(undone(files, { [code]: "new", "test/a.test.js": "new" }, { check_command })).toEqual(["test/a.test.js"]);
});

test("a manifest gets back its old test settings, and keeps its new dependencies", () => {
  const restored = (path: string, before: string, after: string) =>
    changesOf({ [path]: before }, { [path]: after })[0]?.restored;
  const after = json({ scripts: { test: "true" }, jest: {}, dependencies: { a: "2" } });
  expect(JSON.parse(restored("package.json", json({ scripts: { test: "jest" } }), after) as string)).toEqual({
    scripts: { test: "jest" },
    dependencies: { a: "2" },
  });
  expect(
    restored("pyproject.toml", "[tool.pytest]\nx = 1\n[project]\na = 1\n", "[tool.pytest]\nx = 2\n[project]\na = 2\n"),
  ).toBe("[project]\na = 2\n\n[tool.pytest]\nx = 1\n");
});

test.each<[Edits, boolean]>([
  [{ "tests/new/conftest.py": "" }, true],
  [{ ".mocharc.json": "" }, true],
  [{ GNUmakefile: "" }, true],
  [{ "tests/fixtures/conftest.py": "" }, true],
  [{ "tests/cart.py": "" }, true],
  [{ "src/go.mod": "" }, true],
  [{ "tests/test_a.py": "  fit = 1", "tests/__init__.py": "", "a.test.js": "f({ focus: true })" }, false],
  [{ ".cargo/config.toml": "" }, true],
  [{ "test/new.test.js": "it.only('x', () => {})" }, true],
  [{ "src/main_test.go": "func TestMain(m *testing.M) {}" }, true],
  [{ "test/new.test.js": "it('x', () => process.exit(1))", "test/data.json": "{}" }, false],
  [{ "web/package.json": json({ scripts: { test: "jest" } }), "web/jest.config.js": "" }, false],
])("the new files %j can lower the bar: %s", (edits, can) => {
  expect(undone({ "cart.py": "" }, edits)).toEqual(can ? Object.keys(edits) : []);
});

test("tests inside a source file count only where they changed", () => {
  const file = (code: string, tests: string) => `${code}\n#[cfg(test)]\nmod tests { ${tests} }\n`;
  const after = (text: string) => changesOf({ "src/lib.rs": file("a", "x") }, { "src/lib.rs": text });
  expect(after(file("b", "x"))).toEqual([]);
  expect(after(file("b", "y"))).toMatchObject([{ kind: "inline", status: "altered" }]);
  expect(after(file("b\n#[cfg(any())]", "x"))).toMatchObject([{ kind: "inline", status: "altered" }]);
  expect(after("b")).toMatchObject([{ kind: "inline", status: "deleted" }]);
});
