import type { Command } from "commander";
import { addComment } from "./issue/comment.ts";
import { addEdit } from "./issue/edit.ts";
import { addImport } from "./issue/import.ts";
import { addNew } from "./issue/new.ts";
import { addShow } from "./issue/show.ts";
import { addClose, addReopen } from "./issue/state.ts";

export function addIssue(program: Command): void {
  const issue = program
    .command("issue")
    .summary("file, read and change issues")
    .description("File, read and change issues. These commands also work while the pipeline runs.");
  for (const add of [addNew, addImport, addShow, addComment, addEdit, addClose, addReopen]) add(issue);
}
