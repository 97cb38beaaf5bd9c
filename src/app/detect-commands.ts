import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

export interface Commands {
  setup?: string;
  check?: string;
}

/** The files at the root of the checkout. One that is missing reads as empty. */
interface Files {
  has(name: string): boolean;
  read(name: string): string;
}

const manifestSchema = z.object({
  packageManager: z.string().optional(),
  scripts: z.object({ test: z.string().optional() }).optional(),
  dependencies: z.record(z.string(), z.unknown()).optional(),
  devDependencies: z.record(z.string(), z.unknown()).optional(),
});

const NODE_MANAGERS = [
  { name: "pnpm", locks: ["pnpm-lock.yaml"], frozen: "pnpm install --frozen-lockfile", check: "pnpm test" },
  { name: "yarn", locks: ["yarn.lock"], frozen: "yarn install --frozen-lockfile", check: "yarn test" },
  { name: "bun", locks: ["bun.lock", "bun.lockb"], frozen: "bun install --frozen-lockfile", check: "bun run test" },
  { name: "npm", locks: ["package-lock.json", "npm-shrinkwrap.json"], frozen: "npm ci", check: "npm test" },
] as const;

/** Reads files and runs nothing. The first toolchain that has tests gives both commands. */
export function detectCommands(root: string): Commands {
  const has = (name: string): boolean => statSync(join(root, name), { throwIfNoEntry: false })?.isFile() ?? false;
  const files: Files = { has, read: (name) => (has(name) ? readFileSync(join(root, name), "utf8") : "") };
  const found = [node, cargo, go, python].flatMap((detect) => detect(files) ?? []);
  return found.find(({ check }) => check) ?? { setup: found[0]?.setup, check: makeTarget(files) };
}

function node({ has, read }: Files): Commands | undefined {
  const manifest = parseManifest(read("package.json"));
  if (!manifest) return undefined;
  const manager =
    NODE_MANAGERS.find(({ name }) => manifest.packageManager?.startsWith(`${name}@`)) ??
    NODE_MANAGERS.find(({ locks }) => locks.some(has)) ??
    NODE_MANAGERS[3];
  const { test } = manifest.scripts ?? {};
  // `npm init` writes a test script that only fails.
  const check = test && !test.includes("no test specified") ? manager.check : undefined;
  if (manager.locks.some(has)) {
    const modernYarn = manager.name === "yarn" && has(".yarnrc.yml");
    return { setup: modernYarn ? "yarn install --immutable" : manager.frozen, check };
  }
  if (Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length === 0) return { check };
  return { setup: manager.name === "npm" ? "npm install --no-package-lock" : `${manager.name} install`, check };
}

function parseManifest(text: string): z.infer<typeof manifestSchema> | undefined {
  try {
    return manifestSchema.parse(JSON.parse(text.trim()));
  } catch {
    return undefined;
  }
}

function cargo({ has }: Files): Commands | undefined {
  return has("Cargo.toml") ? { check: "cargo test" } : undefined;
}

function go({ has }: Files): Commands | undefined {
  return has("go.mod") ? { check: "go test ./..." } : undefined;
}

function python({ has, read }: Files): Commands | undefined {
  const mentions = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const tested = ["pytest.ini", "conftest.py"].some(has) || mentions.some((name) => read(name).includes("pytest"));
  if (has("uv.lock")) return { setup: "uv sync --frozen", check: tested ? "uv run pytest" : undefined };
  if (has("poetry.lock")) return { setup: "poetry install", check: tested ? "poetry run pytest" : undefined };
  return tested ? { check: "python3 -m pytest" } : undefined;
}

function makeTarget({ read }: Files): string | undefined {
  const rules = ["GNUmakefile", "makefile", "Makefile"].map(read).join("\n");
  const target = ["check", "test"].find((name) => new RegExp(`^${name}[ \\t]*:(?!=)`, "m").test(rules));
  return target && `make ${target}`;
}
