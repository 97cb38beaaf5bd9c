import fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import Markdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { describe, expect, test } from "vitest";
import { planSchema } from "../../../src/domain/answers.ts";
import { fold } from "../../../src/domain/journal/fold.ts";
import { eventsOf } from "../../../src/domain/rules/outcome.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";
import { changeText, commitText } from "../../../src/domain/text/change-text.ts";
import { accountOf, newDescription } from "../../../src/domain/text/description.ts";
import { bullets, codeBlock, oneLine, paragraphs } from "../../../src/domain/text/format.ts";
import { cutMarkdown } from "../../../src/domain/text/markdown.ts";
import { fitToForge } from "../../../src/domain/text/posting.ts";
import { sanitize, sanitizeForChat } from "../../../src/domain/text/sanitize.ts";

const state = { ...fold([]), title: "The issue's title" };
const settings = settingsSchema.parse({});
const plan = planSchema.parse({ outcome: "plan", summary: "" });
const commit = (title: string, summary = "") => commitText(state, { title, summary });
function pullRequest(title: string, summary: string) {
  const planning = { ...state.planning, plan: { plan, concerns: [], described: { title, summary } } };
  const described = { ...state, planning };
  const body = newDescription(1, accountOf(described, settings)).replace(/<!-- hydraflow-description.* -->/g, "");
  return { title: changeText(described).title, body: body.replace("\n\n\n", "\n\n").trimEnd() };
}

/** What a forge searches for mentions and keywords, going by a real parser: all but code and links. */
function prose(markdown: string) {
  const html = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, markdown));
  return html.replace(/<(code|a)\b.*?<\/\1>/gs, "|").replace(/<[^>]*>/g, "|");
}
const ACTS = /(?<![a-z\d])@(bob|acme\/team)|(?<![a-z\d])fixes #9|&lt;!--/;

describe("a comment", () => {
  test.each([
    "Run `npm install @shop/cart` or ``echo `id` @bob``.",
    'Try `git commit -m "fixes #9"` on `<!-- a -->`.',
    "```diff\n@@ -1 +1 @@\n-@Override\n+<!-- fixes #9 -->\n```",
    "~~~\n@media print\n~~~",
    "1. Add:\n   ```py\n   @cache\n\n   def f(): ...\n   ```",
    codeBlock("```\n@bob\n```"),
    "Write to ann@example.com, josé@example.com, a_@example.com or <ann@example.com>.",
    "See https://www.npmjs.com/package/@shop/cart and [this](https://medium.com/@ann/a?by=@ann).",
    "Fix https://example.com/docs, as in #9, if a < b[0][1].",
  ])("keeps %j as it is", (text) => {
    expect(sanitize(text)).toBe(text);
  });

  test.each([
    ["Ask @bob.", "Ask @\u200bbob."],
    ["Bump @shop/cart@^1.2.3, in node_modules/@shop/cart.", "Bump `@shop/cart@^1.2.3`, in `node_modules/@shop/cart`."],
    ["**Fixes:** #9, closes acme/shop#2", "**Fixes:** issue #9, closes issue acme/shop#2"],
    ["Resolves [it](https://git.test/a/b/issues/3)", "Resolves issue [it](https://git.test/a/b/issues/3)"],
    ["A Promise<void> of `@bob`", "A Promise\\<void> of `@bob`"],
    ["```\n<!-- hydraflow:status 0 -->\n```", "```\n<\u200b!-- hydraflow:status 0 -->\n```"],
  ])("turns %j into %j", (text, posted) => {
    expect(sanitize(text)).toBe(posted);
  });

  test.each([
    "` @bob",
    "`` @bob `",
    "\\` @bob `",
    "a ` b\n` @bob `",
    "```\n@bob <!-- hydraflow:status 0 -->",
    "- a\n  ```\n@bob\n  ```",
    "a\n    ```\n    @bob\n\n    ```",
    "<div>\n`@bob`",
    '<a title="`"> @bob `',
    "[a](`) @bob `",
    "http://a.test/` @bob `",
    "a | b\n-|-\n`x | @bob` | c",
    "&#64;bob @&#98;ob \\@bob _@bob_",
  ])("lets nothing through in %j", (text) => {
    expect(prose(sanitize(text))).not.toMatch(ACTS);
  });

  test("pings and closes nothing, however it is written, joined or cut", () => {
    const pieces = [
      ...["`", "`", "``", "```", "\n```\n", "\n  ```\n", "~~~", "\n", "\n\n", "\r", " ", "  ", "    ", "\t", "\\", "a"],
      ...["- ", "1. ", "> ", "# ", "|", "\n-|-\n", "*", "_", "[", "]", "](", "[^", "]: ", ")", '"', "<", ">", "<div>"],
      ...["<!--", "-->", "http://a.test", "www.a.test/x", " @bob ", "@bob ", " `@bob` ", "@acme/team ", " fixes #9 "],
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 25, size: "max" }).map((list) => list.join(""));
    fc.assert(
      fc.property(texts, texts, fc.nat(200), (one, other, limit) => {
        const joined = paragraphs(sanitize(one), sanitize(other), bullets([sanitize(oneLine(one))]));
        const short = cutMarkdown(joined, limit);
        expect(short.length).toBeLessThanOrEqual(limit);
        expect(prose(joined)).not.toMatch(ACTS);
        expect(prose(paragraphs(short, sanitize(other)))).not.toMatch(ACTS);
      }),
      { seed: 1, numRuns: 80 },
    );
  });

  test("that is too long ends outside its code", () => {
    expect(prose(fitToForge(sanitize(`Run \`${"@bob ".repeat(14_000)}\``)))).not.toMatch(ACTS);
    expect(fitToForge(codeBlock("@bob\n".repeat(14_000)))).toMatch(/\n```\n\n\*\(Shortened/);
  });

  test("shows a failed check's output as it was printed", () => {
    const output = "FAIL @shop/cart `total` <anonymous>\n```\n@bob";
    const failure = { kind: "failed", reason: "It failed.", output } as const;
    const events = eventsOf(failure, { ...state, place: "implement" }, { ...settings, max_issue_attempts: 1 }, 0);
    expect(events.find((event) => event.type === "notice")?.text).toContain(codeBlock(output));
  });
});

test("a notification pings nobody, even from code, and keeps package names", () => {
  expect(sanitizeForChat("@shop/cart `@here` @everyone/x")).toBe("@shop/cart `@\u200bhere` @\u200beveryone/x");
});

describe("a commit", () => {
  test.each([
    "fix(@shop/cart): round totals",
    "chore(deps): bump @types/node to 20",
    "fix(#12): keep `@media` rules in Promise<void>",
    "Mail ann@example.com about https://medium.com/@ann",
    "Read items[skip] before the [skip link] and <!-- comments -->",
    "Übersetze 👩‍💻 ins 日本語",
  ])("keeps %j as it is", (text) => {
    expect(commit(text, text)).toEqual({ title: text, message: text });
    expect(pullRequest(text, "").title).toBe(text);
  });

  test.each([
    ["Fixes #9, `closes: GH-3`", "Fixes issue #9, `closes: issue GH-3`"],
    ["Reopen https://git.test/a/b/pulls/3", "Reopen issue https://git.test/a/b/pulls/3"],
    ["Thanks, @bob.", "Thanks, `@bob`."],
    ["It`s for @bob", "It`s for (at)bob"],
    ["Tidy [skip ci]", "Tidy (skip ci)"],
    ["\x1b[1;31mRed\x1b[0m \x1b]8;;https://a.test\x07link\x1b]8;;\x1b\\\x9b2J\x08\x7f\0\u202e", "Red link"],
    ["[skip\x1b[0m ci] fi\0xes #9", "(skip ci) fixes issue #9"],
  ])("turns %j into %j", (text, safe) => {
    expect(commit(text, text)).toEqual({ title: safe, message: safe });
    expect(commitText({ ...state, title: text }, undefined).title).toBe(safe);
  });

  test.each([
    ...[
      "[ci skip]",
      "[no ci]",
      "[skip actions]",
      "[actions skip]",
      "[SKIP CI]",
      "[skip-ci]",
      "[ci_skip]",
      "[skip azp]",
    ],
    ...[
      "[skip travis-ci]",
      "[skip netlify]",
      "[CF-Pages-Skip]",
      "***NO_CI***",
      "skip-checks: true",
      "skip-checks:true",
    ],
    ...["Signed-off-by: Ann <ann@example.com>", "signed-off-by :Ann", "Issue: 7", "HydraFlow-Issue: 7", "fixes #9"],
  ])("and a pull request never hold %j, even in code", (command) => {
    const summary = `${command}\r${command}\n\n${codeBlock(command)}\n\n${command}`;
    const texts = [...Object.values(commit(command, summary)), ...Object.values(pullRequest(command, summary))];
    for (const text of texts) expect(text).not.toContain(command);
  });

  test("closes nothing by a title that is cut, or that runs on into the summary", () => {
    expect(commit(`${"a".repeat(110)} fixes #9abc`).title).toMatch(/fixes issue #9…$/);
    expect(commit("More fixes", "#9 is next.")).toEqual({ title: "More fixes", message: "issue #9 is next." });
  });

  test("takes the issue's title where the agent's is only escapes", () => {
    expect(commit("\x1b[0m").title).toBe(state.title);
  });
});

test("a pull request closes its own issue alone, and names a package without pinging a team", () => {
  expect(pullRequest("Round", "Fixes #9 in @shop/cart. Run `npm test -w @shop/cart`.").body).toBe(
    "Closes #1\n\nFixes issue #9 in `@shop/cart`. Run `npm test -w @shop/cart`.",
  );
});
