// The commands and flags, and what the commands do while no pipeline runs.
import { jsonFacts } from "./json-facts.ts";
import type { Site } from "./site.ts";

/** In order, since some use what others file. Each fact names its command in full, so add lines and change none. */
const TRIALS = [
  "--version",
  "init --yes",
  "init --yes --config other.yaml",
  "init --config third.yaml",
  "doctor --json",
  "doctor --config broken.yaml",
  "doctor --config no-base.yaml",
  "status --config broken.yaml",
  "status --config spellings.yaml",
  "--config hydraflow.yaml --repo shop status",
  "status --repo elsewhere",
  "status --no-such-flag",
  "no-such-command",
  "issue new --title First --body Text --label bug --label P1 --json",
  "issue new --title Second --body-file README.md --json",
  "issue new",
  "issue import issues.json --json",
  "issue import issues.jsonl --json",
  "issue comment 1 --body Text --json",
  "issue comment #1 --body-file README.md --json",
  "issue edit 1 --title Renamed --body Other --add-label P0 --remove-label P1 --json",
  "issue edit 1 --body-file README.md --json",
  "issue close 1 --json",
  "issue reopen 1 --json",
  "issue show 1 --json",
  "issue show 99",
  "issue show one",
  "pause --json",
  "resume --json",
  "report --days 0",
  "run --port many",
  "worker",
  "migrate-db",
];

const FILES = {
  "broken.yaml": "max_wrokers: 2\n",
  "no-base.yaml": "base_branch: missing\nsandbox: off\nagent: { kind: command, command: [bash] }\n",
  "spellings.yaml": "research_enabled: Off\nignore_checks: a, b\ncheck_command: true\nmerge:\ndiscover_label: old\n",
  "issues.json": '[{"title": "Third", "body": "Text", "labels": ["bug", {"name": "P2"}]}]',
  "issues.jsonl": '{"title": "Fourth"}\n{"title": "Fifth"}\n',
};

/** The entries of one section of a help text, without their descriptions. */
function section(help: string, title: string): string[] {
  const text = help.split("\n\n").find((part) => part.startsWith(`${title}:`)) ?? "";
  return [...text.matchAll(/^ {2}(\S+(?: \S+)*)/gm)].map(([, entry = ""]) => entry);
}

/** Reads the help of these commands, and of all below them. */
async function helpFacts(site: Site, commands: string[][]): Promise<string[]> {
  if (commands.length === 0) return [];
  const helps = await site.batch(commands.map((path) => ({ args: [...path, "--help"] })));
  const facts: string[] = [];
  const below: string[][] = [];
  for (const [n, path] of commands.entries()) {
    const help = helps[n]?.stdout ?? "";
    const name = ["hydraflow", ...path].join(" ");
    for (const option of section(help, "Options")) {
      const value = /[<[]/.test(option) ? " VALUE" : "";
      facts.push(...(option.match(/(?<=^| )--?[\w-]+/g) ?? []).map((flag) => `${name} takes ${flag}${value}`));
    }
    const children = section(help, "Commands").map((entry) => entry.split(/[ |]/, 1));
    below.push(...children.filter(([child]) => child !== "help").map((child) => [...path, ...child]));
  }
  return [...facts, ...(await helpFacts(site, below))];
}

export async function observeCommands(site: Site): Promise<string[]> {
  site.initialise({});
  for (const [name, text] of Object.entries(FILES)) site.write(`shop/${name}`, text);
  const results = await site.batch(TRIALS.map((trial) => ({ args: trial.split(" ") })));
  const outcomes = results.flatMap(({ status, stdout }, n) => {
    const name = `hydraflow ${TRIALS[n]}`;
    const json = name.endsWith("--json") && stdout ? jsonFacts(name, JSON.parse(stdout)) : [];
    return [`${name} exits with ${status}`, ...json];
  });
  return [...outcomes, ...(await helpFacts(site, [[]]))];
}
