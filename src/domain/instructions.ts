/** A file of the repository's own instructions for agents, such as AGENTS.md. */
export interface InstructionFile {
  path: string;
  text: string;
}
