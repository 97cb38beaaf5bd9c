/** A branch's name within a path, where its slashes stay. */
export function refPath(branch: string): string {
  return branch.split("/").map(encodeURIComponent).join("/");
}
