import { quote } from "../../domain/text/shell.ts";
import { hasLock, type ProjectFiles } from "./project-files.ts";
import type { Toolchain } from "./toolchain.ts";

const RUNNER = /\b(pytest|py\.test|unittest|tox|nox|manage\.py test)\b/;
const SETTINGS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile"];
const REQUIREMENTS = /^(requirements([-_/](dev|tests?|testing))?|(dev|tests?)[-_/]requirements)\.txt$/;
const TEST_FILE = /^(\w+\/){0,2}(test_\w+|\w+_test|tests)\.py$/;

export function detectPython(files: ProjectFiles): Toolchain | undefined {
  const requirements = files.paths.filter((path) => REQUIREMENTS.test(path));
  const declared = [...SETTINGS, ...requirements].map(files.read).join("\n");
  const testFiles = files.paths.filter((path) => TEST_FILE.test(path));
  const isProject = [...SETTINGS, ...requirements, "uv.lock", "poetry.lock", "manage.py"].some(files.has);
  const ownTests = testFiles.filter((path) => isProject || /^(tests?\/)?[^/]+$/.test(path));
  const pytest =
    ["pytest.ini", "conftest.py", "tests/conftest.py"].some(files.has) ||
    declared.includes("pytest") ||
    ownTests.some((path) => /^(import pytest|from pytest|def test_)/m.test(files.read(path)));
  const test = pytest ? "pytest" : withoutPytest(files, ownTests);
  if (!isProject && test === undefined) return undefined;

  const project = files.read("pyproject.toml");
  const extra = listWithPytest(project, "project.optional-dependencies");
  const group = listWithPytest(project, "dependency-groups");
  const onFiles = (command: string | undefined): string | undefined => {
    // A threshold for coverage would fail any part of the suite.
    if (pytest) return `${command}${declared.includes("pytest-cov") ? " --no-cov" : ""} {files}`;
    return command?.includes(" -m unittest ") ? command.replace(/ discover.*/, " {files}") : undefined;
  };
  const running = (command: string | undefined): Toolchain => ({
    tests: command ? [command] : [],
    testFiles: onFiles(command),
    runner: RUNNER,
  });
  const managed = (setup: string, run: string): Toolchain => ({
    setup,
    ...running(test && `${run} ${pytest ? test : `python ${test}`}`),
    wrap: (command) => `${run} ${command}`,
  });
  if (hasLock(files, "uv.lock", "pyproject.toml")) {
    const more =
      group && group !== "dev" ? ` --group ${quote(group)}` : !group && extra ? ` --extra ${quote(extra)}` : "";
    return managed(
      `uv sync --frozen${more}`,
      pytest && !declared.includes("pytest") ? "uv run --with pytest" : "uv run",
    );
  }
  if (files.has("poetry.lock") || /^\[tool\.poetry[\].]/m.test(project)) {
    return managed(`poetry install${extra ? ` --extras ${quote(extra)}` : ""}`, "poetry run");
  }
  if (files.has("Pipfile")) return managed("pipenv install --dev", "pipenv run");

  const isPackage = files.has("setup.py") || /^\[(project|build-system)\]/m.test(project);
  const installs = [
    ...(isPackage ? [`-e ${quote(extra ? `.[${extra}]` : ".")}`] : []),
    ...requirements.map((path) => `-r ${path}`),
    ...(group && requirements.length === 0 ? [`--group ${quote(group)}`] : []),
  ];
  const tests = (python: string): Toolchain => running(test && `${python} ${pytest ? "-m pytest" : test}`);
  if (installs.length === 0) return tests("python3");
  const setup = [
    "python3 -m venv .venv",
    ...(/^\/?\.venv\/?\s*$/m.test(files.read(".gitignore")) ? [] : ["echo '*' > .venv/.gitignore"]),
    // `--group` came with pip 25.1.
    ...(installs.at(-1)?.startsWith("--group") ? [".venv/bin/pip install --upgrade pip"] : []),
    `.venv/bin/pip install ${[...installs, ...(pytest ? ["pytest"] : [])].join(" ")}`,
  ];
  return {
    setup: setup.join(" && "),
    ...tests(".venv/bin/python"),
    wrap: (command) => `PATH="$PWD/.venv/bin:$PATH" ${command}`,
  };
}

/** Python's arguments for a project that has only the standard library's runner, or Django's. */
function withoutPytest(files: ProjectFiles, testFiles: readonly string[]): string | undefined {
  if (files.has("manage.py")) return "manage.py test";
  const [folder, file] = testFiles[0]?.split("/") ?? [];
  if (folder === undefined) return undefined;
  // unittest's discovery only descends into packages.
  return `-m unittest discover${file === undefined || files.has(`${folder}/__init__.py`) ? "" : ` -s ${folder}`}`;
}

/** The name of the list in that table of pyproject.toml that installs pytest. */
function listWithPytest(project: string, table: string): string | undefined {
  const body = project.split(`[${table}]`)[1]?.split(/^\[/m)[0] ?? "";
  const lists = body.split(/^(?=[\w-]+\s*=)/m).filter((list) => /["']pytest/.test(list));
  const names = lists.flatMap((list) => /^[\w-]+/.exec(list)?.[0] ?? []);
  return names.find((name) => /^(tests?|testing|dev)$/.test(name)) ?? names[0];
}
