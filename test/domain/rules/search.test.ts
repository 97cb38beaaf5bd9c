import { expect, test } from "vitest";
import { exactFirst, matcherFor } from "../../../src/domain/rules/search.ts";

const ISSUES = [
  { repo: "acme/billing", number: 70, title: "Round the totals", labels: ["bug"] },
  { repo: "acme/billing", number: 7, title: "Send invoices", labels: ["bugfix"] },
  { repo: "acme/rebilling", number: 7, title: "Retry cards", labels: [] },
];

test.each([
  ["#7", "", ["Send invoices", "Retry cards", "Round the totals"]],
  [" 7 ", "", ["Send invoices", "Retry cards", "Round the totals"]],
  ["billing#7", "", ["Send invoices"]],
  ["Acme/Billing#7", "", ["Send invoices"]],
  ["shop#7", "", []],
  ["TOTALS round", "", ["Round the totals"]],
  ["bug", "", ["Round the totals", "Send invoices"]],
  ["", "bug", ["Round the totals"]],
])("a search for %j with the label %j finds %j", (q, label, titles) => {
  const found = ISSUES.filter(matcherFor({ q, label })).sort(exactFirst(q));
  expect(found.map(({ title }) => title)).toEqual(titles);
});
