import { expect, test } from "vitest";
import { DEFAULT_LOG_OPTIONS } from "../../src/cli/log-options.ts";
import { createPipelineLog, type PipelineLogOptions } from "../../src/cli/pipeline-log.ts";
import { withFields } from "../../src/ports/log.ts";

function logged(options: Partial<PipelineLogOptions>, message = "text") {
  const lines: string[] = [];
  const root = createPipelineLog({ ...DEFAULT_LOG_OPTIONS, ...options }, (line) => lines.push(line));
  const log = withFields(withFields(root, { repo: "shop" }), { issue: 7 });
  for (const write of [log.debug, log.info, log.warn, log.error]) write?.(message);
  return lines;
}

test.each([
  ["debug", ["debug: text", "text", "warning: text", "error: text"]],
  ["info", ["text", "warning: text", "error: text"]],
  ["warn", ["warning: text", "error: text"]],
  ["error", ["error: text"]],
  ["silent", []],
] as const)("the level %s leaves out what is below it", (logLevel, lines) => {
  expect(logged({ logLevel })).toEqual(lines);
});

test("a plain line keeps its text, and escapes control characters", () => {
  expect(logged({}, '100%d %% "a"\nb\u001b ')[0]).toBe('100%d %% "a"\nb\\u001b ');
});

test("a JSON line has the time, level, message, repository and issue, and no control character", () => {
  const msg = "one\ntwo\u001b\u009b\u2028";
  const [line = ""] = logged({ logFormat: "json", logLevel: "error" }, msg);
  expect(line).toMatch(/^[ -~]+$/);
  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(JSON.parse(line)).toMatchObject({ time, level: "error", msg, repo: "shop", issue: 7 });
});

test.each(["plain", "json"] as const)("%s lines are redacted", (logFormat) => {
  const lines = logged({ logFormat, logLevel: "debug", redact: (text) => text.replace('a"b', "[redacted]") }, 'a"b');
  expect(lines).toEqual(Array(4).fill(expect.stringContaining("[redacted]")));
});
