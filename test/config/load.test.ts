import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { UsageError } from "../../src/domain/errors.ts";
import { settingsSchema } from "../../src/domain/settings.ts";

function checkout(files: Record<string, string | Buffer> = {}) {
  const root = mkdtempSync(join(tmpdir(), "settings-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
  return root;
}
const load = (yaml: string | Buffer, dotenv = "", env = {}) =>
  loadSettings({ root: checkout({ "hydraflow.yaml": yaml, ".env": dotenv }), env });

test.each(["", "# nothing\n\n", "---\n", "agent:\nmax_workers:\ncheck_command: ''\n"])(
  "a file of %j gives the defaults",
  async (yaml) => expect((await load(yaml)).settings).toEqual(settingsSchema.parse({})),
);

test("the environment beats .env, which beats the file", async () => {
  const { settings } = await load(
    "max_workers: 3\nmax_planners: 3\nmax_triagers: 3\ncheck_command: make",
    "HYDRAFLOW_MAX_WORKERS=4\nHYDRAFLOW_MAX_PLANNERS=4",
    { HYDRAFLOW_MAX_WORKERS: "5", HYDRAFLOW_CHECK_COMMAND: "", HYDRAFLOW_RESEARCH_ESCALATION_LABELS: "" },
  );
  expect(settings).toMatchObject({ max_workers: 5, max_planners: 4, max_triagers: 3, check_command: "make" });
  expect(settings.research_escalation_labels).toEqual([]);
});

test.each([
  ["research_enabled: Off", { research_enabled: false }],
  ['clarity_threshold: "4"', { clarity_threshold: 4 }],
  ["check_command: true", { check_command: "true" }],
  ["check_command: off", { check_command: "off" }],
  ["base_branch: 1.10", { base_branch: "1.10" }],
  ["merge: Manual", { merge: "manual" }],
  ["proof: off", { proof: "off" }],
  ["test_paths: checks, t/*.{js,ts}", { test_paths: ["checks", "t/*.{js,ts}"] }],
  ["test_paths:\n  - checks, t/*.{js,ts}\n  - a b; c", { test_paths: ["checks", "t/*.{js,ts}", "a b", "c"] }],
  ["test_paths: |\n  checks\n  spec\n", { test_paths: ["checks", "spec"] }],
  ["trusted_bots: renovate[bot] dependabot; mend", { trusted_bots: ["renovate[bot]", "dependabot", "mend"] }],
  ["research_escalation_labels: a, b c", { research_escalation_labels: ["a", "b c"] }],
  ["agent: &a {kind: command, command: [x, 1.0]}\nroles: {plan: *a}", { roles: { plan: { command: ["x", "1.0"] } } }],
])("%j is read as its setting's type", async (yaml, expected) => {
  expect((await load(yaml)).settings).toMatchObject(expected);
});

const saved = "check_command: echo café €\r\n";
test.each([
  ["UTF-8 with a mark", Buffer.from(`\uFEFF${saved}`)],
  ["UTF-16LE with a mark", Buffer.from(`\uFEFF${saved}`, "utf16le")],
  ["UTF-16BE with a mark", Buffer.from(`\uFEFF${saved}`, "utf16le").swap16()],
  ["Windows-1252", Buffer.from(saved.replace("€", "\x80"), "latin1")],
])("a file saved as %s reads the same", async (_, bytes) => {
  expect((await load(bytes)).settings.check_command).toBe("echo café €");
});

test("settings that are not Unicode warn, unless their encoding is given, which leaves a UTF-8 file alone", async () => {
  const root = checkout({
    "hydraflow.yaml": Buffer.from("check_command: echo \xe4\xe0", "latin1"),
    ".env": "HYDRAFLOW_SETUP_COMMAND=echo нет",
  });
  expect((await loadSettings({ root, env: {} })).warnings).toEqual([expect.stringMatching(/^hydraflow.yaml is not/)]);
  expect(await loadSettings({ root, env: {}, encoding: "windows-1251" })).toMatchObject({
    settings: { check_command: "echo да", setup_command: "echo нет" },
    warnings: [],
  });
});

test.each([
  ["\nmax_wrokers: 2", /line 2: max_wrokers .* max_workers/],
  ["roles:\n  reveiw: {}", /line 2: roles.reveiw .* review/],
  ["agent:\n  max_workers: 2", /line 2: .*top level/],
  ["merge: manaul", /merge must be one of auto, manual.*mean manual/],
  ["max_issue_cost_usd: 1,5", /max_issue_cost_usd must be a number above 0/],
  ["agent:\n\tkind: claude", /line 2: .*tab/],
  ["merge: auto\nmerge: manual", /line 2: duplicate key merge/],
  ["merge: auto\n---\nmerge: manual", /second YAML document/],
  ["agent:\n  kind: command\n  command: node a.js", /line 3: agent.command is one string/],
  ["agent:\n  kind: command", /line 1: agent.command/],
  ["check_command: ! grep -r TODO .", /line 1: .*quotes/],
  ["check_command: [ -f x ]", /check_command must be text.*quotes/],
  ["```yaml\nmerge: auto\n```", /line 1: .*Markdown/],
  ["merge:\u00A0auto\nmax_workers: 2", /line 1: .*no-break space/],
  ["merge:manual", /space after the colon/],
  ["mcp_servers: {db: {command: npx, args: [db-mcp]}}", /db.args is not a setting. List them in command/],
  ["mcp_servers: {db: {command: [db], type: stdio}}", /db.type is not a setting. Leave it out/],
  ["mcp_servers: {db: {command: [db], env: {KEY: abc}}}", /db.env must be a list.* only the names/],
  ["by_label: {hard: {model: opus}}", /hard.model is not a setting. Set agent.model/],
  ["git.sign_off: true", /Write sign_off on a line below git:/],
  ["fallback: {kind: codex}", /fallback is not a setting. It belongs under agent/],
  ["agent: {fallback: Codex}", /Write it as \{kind: codex\}/],
  ["instructions: Use tabs.", /write it as \{all: TEXT\}/],
  ["instructions:\n  review:\n    - One", /several lines with \|/],
  ["by_label: [hard]", /by_label must be a group with a key for each name/],
  ["merge: auto\ntrusted_bots: [renovate[bot]]", /line 2: .*holds brackets. Put it in quotes/],
  ["test_paths: [t/*.{js,ts}]", /holds brackets/],
  ["trusted_bots: [a, @renovate]", /starts with @ in quotes/],
  ["mcp_servers: {db: {url: db.example.com}}", /db.url: .*starting with https/],
  ["proof: “off”", /proof must be one of.*proof is in curly quotes/s],
])("%j is refused with its cause", (yaml, message) => expect(load(yaml)).rejects.toThrow(message));

test.each([
  ["git: {name: “Zoë Müller”}", /line 1: git.name is in curly quotes/],
  ["test_paths: [spec, ‘*.test.js’]", /test_paths\[1\] is in curly quotes/],
  ["by_label: {„hard“: {merge: manual}}", /hard.* is in curly quotes/],
  ["test_paths: tests spec", /space inside a path/],
  ["test_paths: ''", /no file counts as a test/],
  ['trusted_bots: \'"a","b"\'', /quotes inside its items/],
  ["test_command: pytest {file}", /exactly \{files\}/],
  ["test_command: pytest {{files}}", /exactly \{files\}/],
  [`test_command: pytest $\{files}`, /exactly \{files\}/],
  ["instructions:\n  review: See #12 for why", /line 2: this text ends at the #/],
])("%j would be misread, and gets a warning", async (yaml, message) => {
  expect((await load(yaml)).warnings).toEqual([expect.stringMatching(message)]);
});

test.each([
  "instructions:\n  review: “Done” # a note\n  plan: 'See #12'",
  `test_command: for file in {files}; do run "$\{file}"; done`,
  "test_paths: [my tests]",
])("%j is meant as it stands, and gets no warning", async (yaml) => expect((await load(yaml)).warnings).toEqual([]));

test("one error lists the problems of every source", async () => {
  const loading = load("clarity_threshold: 11", "\nHYDRAFLOW_MERGE=x", { HYDRAFLOW_MAX_WORKERS: "many" });
  await expect(loading).rejects.toThrow(UsageError);
  await expect(loading).rejects.toThrow(/hydraflow.yaml line 1: clarity_threshold .* 1 to 10/);
  await expect(loading).rejects.toThrow(".env line 2 (HYDRAFLOW_MERGE)");
  await expect(loading).rejects.toThrow(/HYDRAFLOW_MAX_WORKERS: max_workers .* 1 to 64/);
});

test("retired keys and unknown variables only warn", async () => {
  const env = { HYDRAFLOW_SHAPE_LABEL: "x", HYDRAFLOW_MAX_WORKER: "1", HYDRAFLOW_HOME: "/h", HYDRAFLOW_APP_ID: "1" };
  expect((await load("discover_label: x", "", env)).warnings).toEqual([
    expect.stringContaining("shape_label is retired"),
    expect.stringContaining("HYDRAFLOW_MAX_WORKERS?"),
    expect.stringContaining("discover_label is retired"),
  ]);
});

test("only our lines of .env are read, with exports, quotes and comments", async () => {
  const dotenv = `OTHER="a\nHYDRAFLOW_MERGE=x\n"\nexport HYDRAFLOW_TOKEN=a#b # mine\r\nHYDRAFLOW_HOME = '/a #b' # c`;
  expect((await load("", dotenv, { A: "1" })).env).toEqual({ A: "1", HYDRAFLOW_TOKEN: "a#b", HYDRAFLOW_HOME: "/a #b" });
  await expect(load("", 'HYDRAFLOW_TOKEN="open')).rejects.toThrow(/line 1.*quotes/);
});

test("a no-break space in a command is pointed out", async () => {
  expect((await load("check_command: npm\u00A0test")).warnings).toEqual([expect.stringContaining("no-break space")]);
});

test("a virtual environment named .env is left alone", async () => {
  const root = checkout();
  mkdirSync(join(root, ".env"));
  expect((await loadSettings({ root, env: {} })).warnings).toEqual([]);
});

test("a misnamed or missing file is an error, not the defaults", async () => {
  const root = checkout({ "hydraflow.yml": "merge: manual" });
  await expect(loadSettings({ root, env: {} })).rejects.toThrow("Rename it to hydraflow.yaml");
  await expect(loadSettings({ root, configFile: join(root, "gone"), env: {} })).rejects.toThrow(/gone: .*no such file/);
});

test("HYDRAFLOW_TEST_COMMAND is read only with {files}, since the Python HydraFlow's ran the whole suite", async () => {
  const read = async (value: string) => (await load("", "", { HYDRAFLOW_TEST_COMMAND: value })).settings.test_command;
  expect([await read("make test"), await read("pytest {files}")]).toEqual([undefined, "pytest {files}"]);
});
