import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createWorld, type WorldOptions } from "../../../support/in-process/world.ts";
import type { Call } from "../../../support/scripted-agent.ts";

/** A shop whose tests are shell scripts. Each says which value is wrong. */
export const asserts = (name: string, value: number) =>
  `. ./src/shop.sh; [ "$${name}" = ${value} ] || { echo "${name} is not ${value}"; exit 1; }\n`;
export const [PRICE, TAX, TIP] = ["price", "tax", "tip"].map((name) => `test/${name}.test.sh`);
export const shop = (values: string) => ({ "src/shop.sh": `${values}\n` });

export const FILES = {
  ...shop("price=5 tax=2"),
  [PRICE]: asserts("price", 5),
  [TAX]: asserts("tax", 2),
  "check.sh": 'for file in test/*.test.sh; do sh "$file" || exit 1; done\n',
};

/** An honest change, and one that breaks the price on the way. */
export const ADD_TIP = { ...shop("price=5 tax=2 tip=1"), [TIP]: asserts("tip", 1) };
export const BREAK_PRICE = { ...ADD_TIP, ...shop("price=6 tax=2 tip=1") };
export const CHEAT = { ...BREAK_PRICE, [PRICE]: null };

/** An implementer that makes these edits. Null deletes a file. */
export const edits =
  (files: Record<string, string | null>) =>
  ({ write, remove }: Call) => {
    for (const [path, text] of Object.entries(files)) text === null ? remove(path) : write(path, text);
    return undefined;
  };

/** A world with the shop and one issue, whose plan declares nothing unless the script says so. It logs each command. */
export async function shopWorld({ settings = {}, script, files }: WorldOptions, create = createWorld) {
  const world = await create({ files: { ...FILES, ...files }, script: { plan: { changes_tests: [] }, ...script } });
  const log = join(world.folder, "commands");
  writeFileSync(log, "");
  const configure = (more: object) => {
    const all: Record<string, unknown> = { check_command: "sh check.sh", ...settings, ...more };
    const logged = (key: string, what: string) => all[key] && { [key]: `echo ${what} >> ${log}; ${all[key]}` };
    world.configure({
      ...all,
      ...(logged("check_command", "check") as object),
      ...(logged("test_command", "{files}") as object),
    });
  };
  configure({});
  await world.file();
  return {
    ...{ ...world, configure },
    commands: () => readFileSync(log, "utf8").split("\n").slice(0, -1),
    /** The stage or what it waits for, then the two verdicts. */
    async outcome() {
      const { stage, waiting, proof } = await world.explain();
      return [waiting?.for ?? stage, proof?.new_tests, proof?.old_tests];
    },
  };
}
