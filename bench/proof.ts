import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const asserts = (word: string) => `grep -q ${word} words.txt\n`;
const BASE = { "words.txt": "one\n", "test/old.test.sh": asserts("one") };

/** `confirms` counts the runs that confirm a failure, other than the one control on the base that they share. */
const CHANGES = [
  { what: "no test", files: { "words.txt": "one two\n" }, experiments: 0, confirms: 0, ends: "merged" },
  {
    what: "a new test",
    files: { "words.txt": "one two\n", "test/new.test.sh": asserts("two") },
    ...{ experiments: 1, confirms: 1, ends: "merged" },
  },
  {
    what: "a case added to an old test",
    files: { "words.txt": "one two\n", "test/old.test.sh": asserts("one") + asserts("two") },
    ...{ experiments: 2, confirms: 1, ends: "merged" },
  },
  {
    what: "an old test bent to fit",
    files: { "words.txt": "two\n", "test/old.test.sh": asserts("two") },
    ...{ experiments: 2, confirms: 2, ends: "hitl" },
  },
  {
    what: "the same beside a new test",
    files: { "words.txt": "two\n", "test/old.test.sh": asserts("two"), "test/new.test.sh": asserts("two") },
    // The old tests fail without the new one, so they are tried and confirmed with it too.
    ...{ experiments: 2, confirms: 4, ends: "hitl" },
  },
];

function measure({ what, files, experiments, confirms, ends }: (typeof CHANGES)[number]): Promise<Measurement[]> {
  const agent = [fileURLToPath(new URL("agent.js", import.meta.url)), "0", JSON.stringify(files)];
  const check_command = 'echo >> "$HOME/commands"; for file in test/*.sh; do sh -e $file || exit 1; done';
  return withLocalForge({ agent, settings: { check_command } }, async (rig) => {
    for (const [path, text] of Object.entries(BASE)) await rig.commit(path, text);
    await rig.file(1);
    await rig.cli("run", "--until-idle");
    const { stage } = JSON.parse((await rig.cli("explain", "1", "--json")).stdout);
    if (stage !== ends) throw new Error(`A change with ${what} ended in ${stage}.`);
    const commands = readFileSync(join(rig.env.HOME, "commands"), "utf8").length;
    const atMost = experiments + confirms + Math.min(confirms, 1);
    return [
      { what: `agent runs, with ${what}`, value: rig.agentRuns().length, atMost: 4 },
      { what: `runs of the tests beside the check, with ${what}`, value: commands - 1, atMost },
    ];
  });
}

export const proof: Scenario = {
  name: "proof",
  about: "What proof costs a clear issue, by what its change does to the tests",
  async run() {
    const measurements = [];
    for (const change of CHANGES) measurements.push(...(await measure(change)));
    return measurements;
  },
};
