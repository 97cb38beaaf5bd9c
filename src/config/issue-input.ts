import { z } from "zod";
import { messageOf, UsageError } from "../domain/errors.ts";
import type { NewIssue } from "../domain/issue.ts";
import type { Decoding } from "./encoding.ts";
import { dotted } from "./shape.ts";
import { isRecord } from "./source.ts";
import { MEGABYTE, readTextFile, readTextStream } from "./text.ts";

const BODY_LIMIT = MEGABYTE;
const IMPORT_LIMIT = 100 * MEGABYTE;
const PROBLEMS_SHOWN = 20;

function singleLine(limit: number): z.ZodString {
  return z
    .string({ error: ({ input }) => (input === undefined ? "is missing" : "must be text in double quotes") })
    .trim()
    .min(1, "must not be empty")
    .refine((text) => !/[\r\n]/.test(text), "must be a single line")
    .refine((text) => [...text.slice(0, 2 * limit + 1)].length <= limit, `must be at most ${limit} characters long`);
}

// The lengths are GitHub's.
const titleSchema = singleLine(256);
const labelSchema = singleLine(50);
const bodySchema = z
  .string("must be text in double quotes")
  .refine((text) => Buffer.byteLength(text) <= BODY_LIMIT, "is too large: the limit is 1 MB (1,048,576 bytes)");

const labelOrName = z.preprocess((label) => (isRecord(label) ? label.name : label), labelSchema);
const issueSchema = z.object(
  {
    title: titleSchema,
    body: bodySchema.nullish(),
    labels: z.array(labelOrName, 'must be a list, such as ["bug"]').nullish(),
  },
  'must be an object, such as {"title": "Fix the login page"}',
);

export function checkTitle(title: string): string {
  return check(titleSchema, title, "The title");
}

export function checkBody(body: string): string {
  return check(bodySchema, body, "The body");
}

export function checkLabel(label: string): string {
  return check(labelSchema, label, "A label");
}

function check(schema: z.ZodString, text: string, subject: string): string {
  const result = schema.safeParse(text);
  if (result.success) return result.data;
  throw new UsageError(`${subject} ${result.error.issues.map((issue) => issue.message).join(", and ")}.`);
}

/** `source` is a path, or `-` for standard input. */
export async function readBody(source: string, stdin: NodeJS.ReadableStream, decoding: Decoding): Promise<string> {
  return checkBody(await read(source, stdin, BODY_LIMIT, decoding));
}

/** Reads a JSON array or JSON Lines. It returns every issue or, if one is wrong, none. */
export async function readImport(
  source: string,
  stdin: NodeJS.ReadableStream,
  decoding: Decoding,
): Promise<NewIssue[]> {
  const text = await read(source, stdin, IMPORT_LIMIT, decoding);
  const issues: NewIssue[] = [];
  const problems: string[] = [];
  for (const item of itemsOf(text)) {
    const result = "problem" in item ? [item.problem] : parseIssue(item.value);
    if (Array.isArray(result)) problems.push(...result.map((problem) => `  ${item.where}: ${problem}`));
    else issues.push(result);
    if (problems.length > PROBLEMS_SHOWN) break;
  }
  if (problems.length === 0) return issues;
  const more = problems.length > PROBLEMS_SHOWN ? ["  and more"] : [];
  const heading = `Nothing was imported. Fix ${nameOf(source)}, which must be a JSON array or JSON Lines:`;
  throw new UsageError([heading, ...problems.slice(0, PROBLEMS_SHOWN), ...more].join("\n"));
}

function nameOf(source: string): string {
  return source === "-" ? "standard input" : source;
}

function read(source: string, stdin: NodeJS.ReadableStream, limit: number, decoding: Decoding): Promise<string> {
  return source === "-"
    ? readTextStream(stdin, nameOf(source), limit, decoding)
    : readTextFile(source, source, limit, decoding);
}

type Json = { value: unknown } | { problem: string };

function* itemsOf(text: string): Generator<Json & { where: string }> {
  const whole = parseJson(text);
  if (text.trim() === "") {
    yield { where: "line 1", problem: "it is empty" };
  } else if (/^\s*(```|\/\/|#)/.test(text)) {
    yield { where: `line ${lineAt(text, text.search(/\S/))}`, problem: "remove this comment or Markdown fence" };
  } else if ("value" in whole && Array.isArray(whole.value)) {
    for (const [index, value] of whole.value.entries()) yield { where: `item ${index + 1}`, value };
  } else if ("value" in whole) {
    yield { where: `line ${lineAt(text, text.search(/\S/))}`, value: whole.value };
  } else if (/^\s*(\[|\{[ \t]*[\r\n])/.test(text)) {
    const position = /position (\d+)/.exec(whole.problem)?.[1];
    yield { where: position ? `line ${lineAt(text, Number(position))}` : "the whole text", problem: whole.problem };
  } else {
    for (const [index, row] of text.split(/\r\n?|\n/).entries()) {
      // Trimming also drops the byte order mark that joining two files leaves in the middle.
      if (row.trim() !== "") yield { where: `line ${index + 1}`, ...parseJson(row.trim()) };
    }
  }
}

function lineAt(text: string, position: number): number {
  return text.slice(0, position).split(/\r\n?|\n/).length;
}

function parseJson(text: string): Json {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    return { problem: `not valid JSON (${messageOf(error).replace(/\p{Cc}+/gu, " ")})` };
  }
}

function parseIssue(value: unknown): NewIssue | string[] {
  const result = issueSchema.safeParse(value);
  const problems = [
    ...misspellings(value),
    ...(result.error?.issues ?? []).map((issue) => `${dotted(issue.path) || "it"} ${issue.message}`),
  ];
  if (!result.success || problems.length > 0) return problems;
  return { title: result.data.title, body: result.data.body ?? "", labels: result.data.labels ?? [] };
}

/** Other fields are ignored, so a `Body` or a `label` would be silently lost. */
function misspellings(value: unknown): string[] {
  if (!isRecord(value)) return [];
  return Object.keys(value).flatMap((key) => {
    const word = key.trim().toLowerCase();
    const meant = Object.keys(issueSchema.shape).find((field) => field === word || field === `${word}s`);
    return meant && !(meant in value) ? `rename ${JSON.stringify(key)} to "${meant}"` : [];
  });
}
