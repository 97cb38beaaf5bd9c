import { expect, test } from "vitest";
import { blockersIn, referencesIn } from "../../../src/domain/text/issue-numbers.ts";

test.each([
  ["See #6, and (#7). Then #6 again", [6, 7]],
  ["#1/#2 and acme/shop#3 and ACME/Shop#4", [1, 2, 3, 4]],
  ["other/repo#5, https://github.com/other/repo/issues/6", []],
  ["https://git.example.com/acme/shop/issues/8#issuecomment-99 and [this](/acme/shop/pulls/9)", [8, 9]],
  ['[#12](https://github.com/other/repo/pull/12) <a href="https://example.com/other/repo/issues/13">#13</a>', []],
  ["`#1`, &#8217;, #12ab, #0, https://example.com/page#4, C#5", []],
  ["```css\r\ncolor: #333;\r\n```\r\n<!-- Fixes #123 -->\r\nlike #2", [2]],
])("%j refers to %j", (text, numbers) => {
  expect(referencesIn(text, "acme/shop")).toEqual(numbers);
});

test.each([
  ["Blocked by #3", [3]],
  ["\uFEFFDEPENDS ON: #3, #4 and #5.\r\nSee #6", [3, 4, 5]],
  ["Text\n  blocked\u00A0by:#3", [3]],
  ["- [ ] Depends on #3\n**Blocked by:** #4\n1. _blocked by_ #5", [3, 4, 5]],
  ["### Blocked by\n\n- #3 the schema\n- [x] #4\n\nSee also\n- #5", [3, 4]],
  [
    "Blocked by these:\n- the API (#2)\n- **#3**\n* https://github.com/acme/shop/issues/4\n#5\n\n#7 is unrelated",
    [2, 3, 4, 5],
  ],
  ["Blocked-by: PR#2, issue#3", [2, 3]],
  ["Blocked by #3\n- #4 is only related", [3]],
  ["This is not blocked by #3. It depends on #4.\nBlocked bypass #5", []],
  ["> Blocked by #3\n```\nDepends on #4\n```\n<!--\nBlocked by #5\n-->\n~~Blocked by #6~~", []],
  ["Depends on other/repo#3 and acme/shop#4", [4]],
])("%j is blocked by %j", (body, numbers) => {
  expect(blockersIn(body, "acme/shop")).toEqual(numbers);
});
