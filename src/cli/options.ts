import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import type { Decoding } from "../config/encoding.ts";
import { stderrLog } from "./log.ts";

/** Every command takes these, before or after its name. */
export interface SharedOptions {
  config?: string;
  repo?: string;
  encoding?: string;
}

export interface JsonOption {
  json?: boolean;
}

export interface BodyOptions {
  body?: string;
  bodyFile?: string;
}

export interface AttachOption {
  attach?: string[];
}

export function issueNumber(): Argument {
  return new Argument("<number>", "the issue's number").argParser(parseIssueNumber);
}

export function parseIssueNumber(text: string): number {
  if (!/^#?[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give an issue's number, such as 7.");
  return Number(text.replace("#", ""));
}

export function jsonOption(): Option {
  return new Option("--json", "print one JSON value");
}

export function bodyFileOption(): Option {
  return new Option("--body-file <file>", "read the body from a file, or - for standard input").conflicts("body");
}

export function attachOption(): Option {
  return listOption("--attach <file>", "attach a file, such as a screenshot or a log");
}

/** An option that can be given several times. */
export function listOption(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser((value, earlier: string[] = []) => [
    ...earlier,
    value,
  ]);
}

/** How to read the file that the command was given. */
export function decodingOf(command: Command): Decoding {
  return { encoding: command.optsWithGlobals<SharedOptions>().encoding, warn: stderrLog.warn };
}

export async function bodyOf({ body, bodyFile }: BodyOptions, command: Command): Promise<string | undefined> {
  if (bodyFile === undefined) return body;
  const { readBody } = await import("../config/issue-input.ts");
  return readBody(bodyFile, process.stdin, decodingOf(command));
}

export function examples(...lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  $ ${line}`).join("\n")}`;
}
