/** The files of a checkout or a commit. Paths are relative to its root. */
export interface FileTree {
  paths: readonly string[];
  /** One that is missing reads as empty. */
  read(path: string): string;
}
