import { expect, test } from "vitest";
import { isProtected } from "../../../src/domain/rules/protected-paths.ts";

test("the files that give the addresses of submodules and of LFS are protected, where git reads them", () => {
  const paths = [".gitmodules", ".lfsconfig", ".GitModules", "docs/.gitmodules", ".gitattributes"];
  expect(paths.filter(isProtected)).toEqual([".gitmodules", ".lfsconfig", ".GitModules"]);
});
