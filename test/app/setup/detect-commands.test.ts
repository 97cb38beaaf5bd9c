import { expect, test } from "vitest";
import { detectCommands } from "../../../src/app/setup/detect-commands.ts";
import { readProjectFiles } from "../../../src/app/setup/project-files.ts";
import { scratchRepository } from "../../support/git.ts";
import { filesOf, scripts } from "./support.ts";

type Texts = Record<string, string>;
const detect = (texts: Texts) => detectCommands(filesOf(texts));
const TESTED = scripts({ test: "vitest" });
const PLACEHOLDER = 'echo "Error: no test specified" && exit 1';

test.each<[Texts, string | undefined]>([
  [{ test: "jest --watch", "test:ci": "jest --ci" }, "npm run test:ci"],
  [{ test: "npm run unit -- --watchAll", unit: "jest", "test-once": "jest" }, "npm run test-once"],
  [{ test: "jest --watchAll", "test:ci": "npm test -- --watchAll=false" }, "npm run test:ci"],
  [{ test: "jest -w 2" }, "npm test"],
  [{ test: "react-scripts test" }, "npm test"],
  [{ test: "TZ=UTC mocha -w spec", pretest: "tsc" }, "npx --no-install tsc && TZ=UTC npx --no-install mocha spec"],
  [{ test: "node --test --watch" }, "node --test"],
  [{ test: "prettier --write . && jest -u" }, "npx --no-install jest"],
  [{ test: "ng test" }, "npx --no-install ng test --watch=false"],
  [{ test: "nodemon --exec mocha" }, undefined],
  [{ test: PLACEHOLDER }, undefined],
  [{ test: "echo no tests yet" }, undefined],
  [{ test: "echo Use test:unit", "test:unit": "ava" }, "npm run test:unit"],
  [{ test: "jest || exit 1" }, "npm test"],
  [{ test: PLACEHOLDER, lint: "eslint .", check: "npm run lint && npm test" }, "npm run lint"],
  [{ test: "jest", check: "tsc" }, "npm run check && npm test"],
  [{ test: "jest", check: "tsc && npm t" }, "npm run check"],
  [{ test: "jest", check: "tsc && jest" }, "npm run check"],
  [{ test: "npm run check && jest", check: "tsc" }, "npm test"],
  [{ test: "jest", check: "npm test -- src/fast" }, "npm run check && npm test"],
  [{ test: "vitest", check: "npm test -- --run" }, "npm run check"],
  [{ test: "jest", pretest: "npm run lint", lint: "eslint ." }, "npm test"],
  [{ test: "run-s test:*", "test:types": "tsc", "test:unit": "jest" }, "npm test"],
  [{ test: "npm run check", check: "npm test && tsc" }, "npm test"],
  [{ test: "jest", lint: "eslint --fix .", check: "biome check --write" }, "npm test"],
  [{ test: "jest", check: "prettier -w . && git diff --exit-code" }, "npm run check && npm test"],
  [{ test: "jest", "test:ci": "jest && codecov", ci: "npm test && npm publish" }, "npm test"],
  [
    { test: "jest", lint: "eslint .", "type-check": "tsc --noEmit", build: "vite build", format: "prettier -w ." },
    "npm run build && npm run lint && npm run type-check && npm test",
  ],
])("the scripts %j give the check %s", (named, check) => {
  expect(detect({ "package.json": scripts(named) }).check).toBe(check);
});

const MONOREPO = {
  "package.json": scripts({}, { workspaces: ["packages/*", "!packages/old"] }),
  "package-lock.json": "",
};
const VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install";

test.each<[string, Texts, string | undefined, string | undefined]>([
  ["npm", { "package.json": TESTED, "package-lock.json": "" }, "npm ci", "npm test"],
  ["pnpm", { "package.json": TESTED, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  ["Yarn", { "package.json": TESTED, "yarn.lock": "", ".yarnrc.yml": "" }, "yarn install --immutable", "yarn test"],
  ["Bun", { "package.json": TESTED, "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  [
    "workspaces",
    { ...MONOREPO, "packages/a/package.json": TESTED, "packages/b/package.json": "{}" },
    "npm ci",
    "npm run test --workspaces --if-present",
  ],
  [
    "workspaces of which some cannot pass",
    {
      ...MONOREPO,
      "package.json": scripts({ test: "npm test --workspaces" }, { workspaces: ["packages/*", "!packages/old"] }),
      "packages/a/package.json": scripts({ test: "jest --watch", "test:ci": "jest" }),
      "packages/b/package.json": scripts({ test: PLACEHOLDER }),
      "packages/c/package.json": TESTED,
      "packages/old/package.json": TESTED,
    },
    "npm ci",
    "(cd packages/a && npm run test:ci) && (cd packages/c && npm test)",
  ],
  [
    "pnpm's workspaces",
    { "package.json": "{}", "pnpm-workspace.yaml": "packages: [libs/**]", "libs/x/y/package.json": TESTED },
    "pnpm install",
    "pnpm -r run test",
  ],
  ["a broken manifest beside Cargo", { "package.json": "{broken", "Cargo.toml": "" }, undefined, "cargo test"],
  ["Cargo's workspace", { "Cargo.toml": "[workspace]\n" }, undefined, "cargo test --workspace"],
  ["Go", { "go.mod": "" }, undefined, "go test ./..."],
  ["Go's workspace", { "go.work": "use (\n\t./api\n\t.\n)\n" }, undefined, "go test ./api/... ./..."],
  ["uv", { "uv.lock": "", "pyproject.toml": "[tool.pytest]" }, "uv sync --frozen", "uv run pytest"],
  [
    "a Python package",
    { "pyproject.toml": '[project]\n[project.optional-dependencies]\ndocs = ["x"]\ntest = [\n  "pytest",\n]\n' },
    `${VENV} -e '.[test]' pytest`,
    ".venv/bin/python -m pytest",
  ],
  ["unittest", { "tests/test_cart.py": "import unittest" }, undefined, "python3 -m unittest discover -s tests"],
  [
    "Python under make",
    { "requirements.txt": "pytest", Makefile: "test:\n\tpython -m pytest tests\n" },
    `${VENV} -r requirements.txt pytest`,
    'PATH="$PWD/.venv/bin:$PATH" make test',
  ],
  ["requirements only for the docs", { "go.mod": "", "requirements.txt": "mkdocs" }, undefined, "go test ./..."],
  ["Maven", { "pom.xml": "", mvnw: "" }, undefined, "./mvnw --batch-mode verify"],
  ["Maven that signs", { "pom.xml": "maven-gpg-plugin" }, undefined, "mvn --batch-mode test"],
  ["Gradle", { "build.gradle.kts": "", gradlew: "" }, undefined, "./gradlew --no-daemon check"],
  [
    "CMake",
    { "CMakeLists.txt": 'option(SHOP_BUILD_TESTS "Tests" OFF)\nenable_testing()' },
    undefined,
    "cmake -S . -B build -DSHOP_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build --output-on-failure",
  ],
  ["a variable named check", { Makefile: "check := 1\ntest: build\n" }, undefined, "make test"],
  ["a check that needs test", { Makefile: "check: lint test\nlint:\n\tx\n\ntest:\n\ty\n" }, undefined, "make check"],
  ["a check beside test", { Makefile: "check:\n\tx\ntest:\n\ty\n" }, undefined, "make check && make test"],
  [
    "make that runs Go's tests, and lints by rewriting",
    { "go.mod": "", Makefile: "GO ?= go\nlint:\n\tgofmt -w .\ntest:\n\t@$(GO) test -race ./...\n" },
    undefined,
    "make test",
  ],
  ["make that only lints", { "go.mod": "", Makefile: "check:\n\tgo vet\n" }, undefined, "make check && go test ./..."],
  ["make that calls npm", { "package.json": TESTED, Makefile: "test:\n\tnpm test\n" }, undefined, "make test"],
  ["two languages", { "package.json": TESTED, "Cargo.toml": "" }, undefined, "npm test && cargo test"],
  [
    "projects in folders",
    { "api/go.mod": "", "web/package.json": TESTED, "web/package-lock.json": "", "examples/package.json": TESTED },
    "(cd web && npm ci)",
    "(cd api && go test ./...) && (cd web && npm test)",
  ],
])("the commands for %s", (_, texts, setup, check) => {
  expect(detect(texts)).toMatchObject({ setup, check });
});

test("it says what was left out, and that no tests are run", () => {
  expect(detect({ "package.json": scripts({ lint: "eslint --fix", build: "tsc" }) }).notes).toEqual([
    "`npm run lint` is left out, as `eslint --fix` rewrites files.",
    expect.stringContaining("No tests were found"),
  ]);
});

test("a lock file that a fresh clone lacks is not relied on", async () => {
  const { root, write } = scratchRepository({ "package.json": scripts({}, { dependencies: { zod: "4" } }) });
  write({ "package-lock.json": "{}" });
  expect(detectCommands(await readProjectFiles(root)).setup).toBe("npm install --no-package-lock");
});

const testing = (test: string, more = {}) => ({ "package.json": scripts({ test, ...more }), "test/a.js": "" });

test.each<[Texts, string | undefined]>([
  [testing("node --test test/ && tsc"), "node --test {files}"],
  [testing("vitest run --coverage"), "npx --no-install vitest run --run --coverage.enabled=false {files}"],
  [
    testing("cross-env TZ=UTC jest -c test/a.js"),
    "TZ=UTC npx --no-install jest -c test/a.js --coverage=false --runTestsByPath {files}",
  ],
  [
    testing("c8 mocha 'test/**/*.js' --bail", { build: "tsc" }),
    "npm run build && npx --no-install mocha --bail {files}",
  ],
  [testing("tsc && node --test dist"), undefined],
  [testing("jest && mocha"), undefined],
  [{ "tests/test_a.py": "def test_a(): pass" }, "python3 -m pytest {files}"],
  [{ "pyproject.toml": "pytest-cov", "uv.lock": "" }, "uv run pytest --no-cov {files}"],
  [{ "tests/test_a.py": "import unittest" }, "python3 -m unittest {files}"],
  [{ "go.mod": "" }, 'go test $(for file in {files}; do dirname "./$file"; done | sort -u)'],
  [{ Gemfile: "", "spec/a_spec.rb": "" }, "bundle exec rspec {files}"],
  [{ "go.mod": "", ...testing("jest") }, undefined],
  [{ "go.mod": "", Makefile: "test:\n\tgo generate && go test ./..." }, undefined],
])("%j gives the test_command %s", (texts, command) => {
  expect(detect(texts).test).toBe(command);
});
