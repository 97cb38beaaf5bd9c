export interface TreeFile {
  path: string;
  /** The id of its content. */
  id: string;
  isLink: boolean;
}

/** The files of one commit. Instructions are read through this alone, so no link or import can reach the machine. */
export interface Tree {
  commit: string;
  files: readonly TreeFile[];
  /** The text for each id. Files that are too large are left out. */
  read(ids: readonly string[]): Promise<ReadonlyMap<string, string>>;
}

/** Looks up paths in a tree as a file system would. */
export interface Lookup {
  /** The path with no link or `..` in it. There is none if it leaves the tree, or its links form a loop. */
  realPath(path: string): string | undefined;
  fileAt(path: string): TreeFile | undefined;
}

/** As on Linux. */
const MAX_LINKS = 40;

export async function lookupIn({ files, read }: Tree): Promise<Lookup> {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const targets = await read(files.filter((file) => file.isLink).map((file) => file.id));

  function realPath(path: string): string | undefined {
    const real: string[] = [];
    const rest = path.split("/");
    let links = 0;
    for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        if (real.pop() === undefined) return undefined;
        continue;
      }
      const file = byPath.get([...real, name].join("/"));
      if (!file?.isLink) {
        real.push(name);
        continue;
      }
      const target = targets.get(file.id);
      if (target === undefined || target.startsWith("/") || ++links > MAX_LINKS) return undefined;
      rest.unshift(...target.split("/"));
    }
    return real.join("/");
  }

  return { realPath, fileAt: (path) => byPath.get(realPath(path) ?? "") };
}
