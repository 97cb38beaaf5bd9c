import { expect, test } from "vitest";
import { declaredFiles } from "../../../src/domain/proof/declared.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";
import { changesOf } from "./support.ts";

const [CART, TAX, OTHER] = ["test/shop/cart.test.js", "test/shop/[id].test.js", "test/other.test.js"];

function declared(suite: string[], ...declarations: string[][]) {
  const texts = (text: string) => Object.fromEntries(suite.map((path) => [path, text]));
  return declaredFiles(changesOf(texts("old"), texts("new")), declarations, suite, settingsSchema.parse({}).test_paths);
}

test.each([
  [[CART], [CART]],
  [[TAX], [TAX]],
  [[` ./${CART}:12 `], [CART]],
  [[`\`${CART}\` (the totals)`], [CART]],
  [[`${CART}::totals`], [CART]],
  [["cart.test.js"], [CART]],
  [["test/shop/"], [CART, TAX]],
  [["test/shop/*.js"], [CART, TAX]],
  [
    [CART, TAX, OTHER],
    [CART, TAX, OTHER],
  ],
  [["**", CART], [CART]],
  [["test/**", "test/shop/c*"], [CART]],
  [["test"], []],
  [["**/*.test.js"], []],
  [["test/shop/*", "test/o*"], []],
  [[`!${CART}`, "", "/", "."], []],
])("%j declares %j", (entries, files) => {
  expect(declared([CART, TAX, OTHER], entries)).toEqual(files);
});

test("a suite of one file can be declared by its name, and not by a wildcard", () => {
  expect([declared([CART], [CART]), declared([CART], ["test/shop/*"])]).toEqual([[CART], []]);
});

test("a file must be in every list", () => {
  expect(declared([CART, TAX, OTHER], [CART, OTHER], ["test/shop"])).toEqual([CART]);
});

test("no declaration covers a test that has come to silence the others", () => {
  const changes = changesOf({ [CART]: "it(a)" }, { [CART]: "it.only(a)" });
  expect(declaredFiles(changes, [[CART]], [CART, OTHER], ["test"])).toEqual([]);
});
