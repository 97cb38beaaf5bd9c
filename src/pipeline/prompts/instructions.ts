import type { InstructionFile } from "../../domain/instructions.ts";
import { fence } from "./fence.ts";

/** The paragraphs of the section on the repository's instructions. There are none if it has none. */
export function instructionParagraphs(files: readonly InstructionFile[]): string[] {
  if (files.length === 0) return [];
  return [
    "The project's own conventions, each file after its path. Follow them wherever they bear on your task.",
    ...files.map(({ path, text }) => fence(`${path}:\n\n${text}`)),
  ];
}
