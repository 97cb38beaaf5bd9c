import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchProject } from "./support.ts";

test("Russian text saved as Windows-1251 is imported with a warning, and correctly with --encoding", async () => {
  const { cli, json, cwd } = scratchProject();
  writeFileSync(join(cwd, "issues.json"), Buffer.from('[{"title": "\xcf\xf0\xe8\xe2\xe5\xf2"}]', "latin1"));

  const unnamed = await cli(["issue", "import", "issues.json"]);
  expect(unnamed.exitCode).toBe(0);
  expect(unnamed.stderr).toMatch(/^warning: issues.json is not UTF-8.*Save it as UTF-8.*--encoding/);

  expect((await cli(["issue", "import", "issues.json", "--encoding", "windows-1251"])).stderr).toBe("");
  expect(await json(["status"])).toMatchObject({ issues: [{ title: "Ïðèâåò" }, { title: "Привет" }] });
});

test("--encoding applies to standard input, and the built command has the tables for Japanese", async () => {
  const { json } = scratchProject();
  const input = Buffer.from("93fa967b", "hex");
  await json(["--encoding", "shift_jis", "issue", "new", "--title", "T", "--body-file", "-"], { input });
  expect((await json(["issue", "show", "1"])).body).toBe("日本");
});
