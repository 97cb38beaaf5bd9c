import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadAttachments, withAttachments } from "../../src/app/operations/attachments.ts";
import { commentOn } from "../../src/app/operations/issues.ts";
import { UsageError } from "../../src/domain/errors.ts";
import { scratchFolder } from "../support/git.ts";
import { createWorld } from "../support/in-process/world.ts";
import { scratchProject } from "./support.ts";

const attach = (...paths: string[]) => paths.flatMap((path) => ["--attach", path]);

test("files are attached to an issue and a comment and are listed, and those past the limits are warned of", async () => {
  const { cwd, cli, json, text } = scratchProject();
  mkdirSync(join(cwd, "old"));
  const files = { "снимок 1.png": "png", "run.log": "new", "old/run.log": "older", "red\x1b[31m": "", core: "" };
  for (const [path, content] of Object.entries(files)) writeFileSync(join(cwd, path), content);
  truncateSync(join(cwd, "core"), 5e9);

  await json(["issue", "new", "--title", "Crash", ...attach("снимок 1.png", "run.log", "old/run.log")]);
  await json(["issue", "comment", "1", ...attach("run.log")]);
  const many = await cli([
    "issue",
    "comment",
    "1",
    "--body",
    "More",
    ...attach("core", ...Array(10).fill("red\x1b[31m")),
  ]);
  expect(many.exitCode).toBe(0);
  expect(many.stderr).toMatch(/core is larger than the limit of 10 MB.*\n.*at most 10 of an issue's files/);

  const { attachments, comments } = await json(["issue", "show", "1"]);
  expect(attachments).toEqual([
    { name: "снимок 1.png", size: 3 },
    { name: "run.log", size: 3 },
    { name: "run.log", size: 5 },
  ]);
  expect(comments).toMatchObject([{ body: "Attached: `run.log`", attachments: [{ size: 3 }] }, { body: "More" }]);
  const shown = await text(["issue", "show", "1"]);
  expect(shown).toContain(
    "More\n  Attachment: core (5000 MB, over the limit of 10 MB)\n  Attachment: red\\u001b[31m (0 B)",
  );
});

test("a file that is missing or is a folder is refused, and one that never ends is not read to its end", async () => {
  const [project, folder] = [await (await createWorld()).project(), scratchFolder()];
  await expect(loadAttachments(project, [join(folder, "gone")])).rejects.toThrow(/gone: there is no such file/);
  await expect(loadAttachments(project, [folder])).rejects.toEqual(
    new UsageError(`Cannot read ${folder}: it is a folder. Name a file.`),
  );
  expect(await loadAttachments(project, ["/dev/zero"])).toMatchObject([{ name: "zero", unloadedSize: 10_000_001 }]);
});

test("a server is not given a file that was too large to load, and the text names it", () => {
  const [small, huge] = [
    { name: "a.log", bytes: Buffer.from("a") },
    { name: "core", bytes: Buffer.of(), unloadedSize: 5e9 },
  ];
  expect(withAttachments({ forge: { server: {} } }, "See these.", [huge, small])).toEqual({
    body: "See these.\n\n`core` was too large to attach.",
    attachments: [small],
  });
});

test("a comment that is only a file answers a parked issue", async () => {
  const world = await createWorld({ script: { triage: [{ verdict: "park", questions: ["Is there a log?"] }, {}] } });
  await world.file();
  await world.run();
  await commentOn(await world.project(), 1, "", [{ name: "crash.log", bytes: Buffer.from("boom") }]);
  await world.run();
  expect(await world.stage()).toBe("merged");
});
