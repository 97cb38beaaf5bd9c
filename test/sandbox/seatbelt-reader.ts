import { isWithin } from "../../src/process/paths.ts";

// Reads the part of Seatbelt's language that we write, so that tests can ask what a profile decides. It follows the
// published accounts of that language, and throws on anything else.

type Term = string | Term[];

function parse(profile: string): Term[][] {
  const stack: Term[][] = [[]];
  for (const [token] of profile.matchAll(/"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/gs)) {
    if (token === "(") stack.push([]);
    else {
      const term = token === ")" ? stack.pop() : token.replace(/^"|"$/g, "").replace(/\\(.)/g, "$1");
      stack.at(-1)?.push(term ?? []);
    }
  }
  if (stack.length !== 1) throw new Error("The brackets do not match.");
  return stack.flat().filter((term) => Array.isArray(term));
}

/** `target` is a path, a service's name, `HOST:PORT`, or a process. */
function matches([kind, value = "", inner = ""]: Term[], target: string): boolean {
  if (kind === "subpath") return isWithin(target, String(value));
  if (kind === "literal" || kind === "global-name" || kind === "target") return target === value;
  if (kind === "path-regex" || kind === "global-name-regex") return new RegExp(String(value)).test(target);
  if (kind === "remote" && value === "unix-socket" && Array.isArray(inner)) return matches(inner, target);
  if (kind === "remote" && value === "ip" && inner === "localhost:*") return /^(127\.0\.0\.1|\[::1\]):/.test(target);
  throw new Error(`Unknown filter: ${kind}`);
}

/** Answers "allowed", or the error that the program would get. */
export function decisionsOf(profile: string) {
  const clauses = parse(profile).reverse();
  return (operation: string, target = ""): string => {
    for (const name of [operation, `${operation.split("-").slice(0, 2).join("-")}*`, "default"]) {
      for (const [action, ...terms] of clauses.filter((clause) => clause.includes(name))) {
        const lists = terms.filter((term) => Array.isArray(term));
        const filters = lists.filter(([kind]) => kind !== "with");
        if (filters.length > 0 && !filters.some((filter) => matches(filter, target))) continue;
        return action === "allow" ? "allowed" : String(lists.find(([kind]) => kind === "with")?.[2] ?? "EPERM");
      }
    }
    throw new Error("The profile has no default.");
  };
}
