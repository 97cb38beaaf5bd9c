import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fileIssues } from "../../src/app/operations/issues.ts";
import { readOwner, writeOwner } from "../../src/app/wiring/home-owner.ts";
import { openProject } from "../support/project.ts";
import { scratchUser } from "./support.ts";

/** A checkout named `shop` with one issue. */
async function machine() {
  const { root, env } = scratchUser();
  const at = (name: string) => join(root, name);
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=ann", "-c", "user.email=ann@example.com", ...args], { cwd: root, env });
  let made = 0;
  const create = (name: string) => {
    git("init", "--quiet", "--initial-branch=main", name);
    git("-C", name, "commit", "--quiet", "--allow-empty", "--message", `Start ${made++}`);
  };
  const file = async (name: string, more = {}) => {
    const warnings: string[] = [];
    const log = { info() {}, warn: (text: string) => void warnings.push(text), error() {} };
    const project = await openProject({ cwd: at(name), env: { ...env, ...more }, log });
    const [number] = await fileIssues(project, [{ title: "Add a file", body: "", labels: [] }]).finally(project.close);
    return { number, home: project.home, warnings };
  };
  create("shop");
  const { home } = await file("shop");
  return {
    ...{ at, git, create, file, home },
    move: (from: string, to: string) => renameSync(at(from), at(to)),
    copy: (from: string, to: string) => cpSync(at(from), at(to), { recursive: true }),
    remove: (name: string) => rmSync(at(name), { recursive: true }),
    found: (number: number) => ({ number, home, warnings: [] }),
    named: (number: number) => ({ number, warnings: [expect.stringContaining(`HYDRAFLOW_HOME=${home} `)] }),
  };
}
const FRESH = { number: 1, warnings: [] };

test("the state follows a moved checkout, and stays in its folder", async () => {
  const { move, create, file, found } = await machine();
  move("shop", "store");
  expect(await file("store")).toEqual(found(2));
  create("shop");
  expect(await file("shop")).toMatchObject(FRESH);
  expect(await file("shop")).toMatchObject({ number: 2 });
  move("store", "market");
  expect(await file("market")).toEqual(found(3));
});

test("a copy and a second clone start with state of their own", async () => {
  const { git, copy, file, found } = await machine();
  copy("shop", "copy");
  git("clone", "--quiet", "shop", "clone");
  expect(await file("copy")).toMatchObject(FRESH);
  expect(await file("clone")).toMatchObject(FRESH);
  expect(await file("shop")).toEqual(found(2));
});

test("state waits for a moved checkout, and is only named to a copy or to a stranger at the old path", async () => {
  const { move, copy, create, file, found, named } = await machine();
  move("shop", "store");
  copy("store", "copy");
  create("shop");
  create("blog");
  expect(await file("copy")).toMatchObject(named(1));
  expect(await file("shop")).toMatchObject(named(1));
  expect(await file("blog")).toMatchObject(FRESH);
  expect(await file("store")).toEqual(found(2));
  expect(await file("shop")).toMatchObject({ number: 2, warnings: [] });
});

test("a new clone at the same path keeps the state, until the checkout that it replaced is used", async () => {
  const { git, move, file, found } = await machine();
  move("shop", "store");
  git("clone", "--quiet", "store", "shop");
  expect(await file("shop")).toEqual(found(2));
  expect(await file("store")).toEqual(found(3));
  expect(await file("shop")).toMatchObject(FRESH);
});

test("state that is named is named again, and HYDRAFLOW_HOME opens it", async () => {
  const { copy, remove, file, home, found, named } = await machine();
  copy("shop", "store");
  remove("shop");
  expect(await file("store")).toMatchObject(named(1));
  expect(await file("store")).toMatchObject(named(2));
  expect(await file("store", { HYDRAFLOW_HOME: home })).toEqual(found(2));
});

test("the state follows a move to another disk", async () => {
  const { copy, remove, file, home, found } = await machine();
  writeOwner(home, { ...(readOwner(home) ?? expect.fail()), device: -1 });
  copy("shop", "store");
  remove("shop");
  expect(await file("store")).toEqual(found(2));
});

describe("state with no record of its checkout", () => {
  async function unrecorded({ mirror }: { mirror: boolean }) {
    const made = await machine();
    rmSync(join(made.home, "checkout.json"));
    mkdirSync(join(made.home, "local"), { recursive: true });
    if (mirror) made.git("clone", "--quiet", "--bare", "shop", join(made.home, "local", "mirror.git"));
    return made;
  }

  test("is found by its mirror once the checkout has moved, and by that checkout alone", async () => {
    const { copy, move, create, file, found } = await unrecorded({ mirror: true });
    copy("shop", "copy");
    expect(await file("copy")).toMatchObject(FRESH);
    move("shop", "store");
    create("blog");
    expect(await file("blog")).toMatchObject(FRESH);
    create("shop");
    expect(await file("store")).toEqual(found(2));
    expect(await file("shop")).toMatchObject(FRESH);
  });

  test("opens at its own path", async () => {
    const { file, found } = await unrecorded({ mirror: false });
    expect(await file("shop")).toEqual(found(2));
  });

  test("is named after a move, where it has no mirror to be known by", async () => {
    const { move, file, named } = await unrecorded({ mirror: false });
    move("shop", "store");
    expect(await file("store")).toMatchObject(named(1));
  });
});
