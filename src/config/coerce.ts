import { hintFor, placeOf } from "./hints.ts";
import { childOf, choicesOf, dotted, fieldsOf, itemOf, type Path, type Shape, typeOf } from "./shape.ts";
import { slipIn } from "./slips.ts";
import { type Diagnostics, isRecord, retiredKeyWarning, type Source } from "./source.ts";
import { suggestion } from "./suggestion.ts";

/** Lists whose items never hold these, so that each item is split too. A glob may hold commas, as in *.{js,ts}. */
const SEPARATORS: Readonly<Record<string, RegExp>> = {
  test_paths: /[,;\n](?![^{]*\})/,
  trusted_bots: /[,;\s]/,
  allow: /[,;\s]/,
};

/**
 * Converts each string to its setting's type, so `off` is false for a boolean and a string anywhere else.
 * A value that does not convert is passed on unchanged, for the schema to refuse.
 */
export function coerce(source: Source, root: Shape, diagnostics: Diagnostics): Record<string, unknown> {
  function group(values: Readonly<Record<string, unknown>>, shape: Shape, path: Path): Record<string, unknown> {
    const known = [...fieldsOf(shape).keys()];
    const entries = Object.entries(values).flatMap(([key, raw]): [string, unknown][] => {
      if (known.length > 0 && !known.includes(key)) {
        unknownKey(key, known, path);
        return [];
      }
      warn([...path, key], slipIn(key, []));
      if (raw === null && dotted([...path, key]).endsWith("network.allow")) {
        // Any other empty key is unset. This one would open the network, as when its last host is commented out.
        const advice = "Write [] to allow no host, or remove it to allow all.";
        diagnostics.problems.push(`${source.locate([...path, key])}: network.allow is empty. ${advice}`);
      }
      const field = childOf(shape, key);
      const blank = typeof raw === "string" && raw.trim() === "" && typeOf(field) !== "array";
      return raw === null || blank ? [] : [[key, value(raw, field, [...path, key])]];
    });
    return Object.fromEntries(entries);
  }

  function unknownKey(key: string, known: readonly string[], parent: Path): void {
    const path = [...parent, key];
    const warning = retiredKeyWarning(key);
    if (warning) {
      diagnostics.warnings.push(`${source.locate(path)}: ${warning}`);
      return;
    }
    const advice = fieldsOf(root).has(key)
      ? ` ${key} belongs at the top level, with no indent.`
      : (hintFor(path) ?? (suggestion(key, known) || placeOf(key, root)));
    diagnostics.problems.push(`${source.locate(path)}: ${dotted(path)} is not a setting.${advice}`);
  }

  function warn(path: Path, slip: string | undefined): void {
    if (slip) diagnostics.warnings.push(`${source.locate(path)}: ${dotted(path)} ${slip}`);
  }

  function value(raw: unknown, shape: Shape, path: Path): unknown {
    const type = typeOf(shape);
    if (typeof raw === "string") warn(path, slipIn(raw, path));
    if (type === "object" && isRecord(raw)) return group(raw, shape, path);
    if (type !== "array") return typeof raw === "string" ? scalar(raw, shape) : raw;
    const items = typeof raw === "string" ? list(raw, path) : raw;
    if (!Array.isArray(items)) return items;
    const separator = SEPARATORS[String(path.at(-1))];
    return items.flatMap((item, index) => {
      const parts = separator && typeof item === "string" ? split(item, separator) : [item];
      return parts.map((part) => value(part, itemOf(shape), [...path, index]));
    });
  }

  function list(raw: string, path: Path): string[] {
    const text = raw.trim();
    if (path.at(-1) === "command" && /\s/.test(text)) {
      diagnostics.problems.push(
        `${source.locate(path)}: ${dotted(path)} is one string with spaces, but no shell splits it. ` +
          "List the program and each argument, such as [node, agent.js].",
      );
    } else if (text.startsWith("[") && text.endsWith("]")) {
      diagnostics.problems.push(
        `${source.locate(path)}: write ${dotted(path)} as a,b with no brackets or inner quotes.`,
      );
    }
    const items = split(text, SEPARATORS[String(path.at(-1))] ?? /,/);
    if (items.some((item) => /^(["']).*\1$/.test(item))) warn(path, "has quotes inside its items. Write it as a,b.");
    if (path.at(-1) === "test_paths" && items.some((item) => item.includes(" "))) {
      warn(path, "has a space inside a path. Put commas between paths, or write a path with a space as [a b].");
    }
    return items;
  }

  return group(source.values, root, []);
}

function split(text: string, separator: RegExp): string[] {
  return text.split(separator).flatMap((item) => item.trim() || []);
}

function scalar(raw: string, shape: Shape): unknown {
  const word = raw.trim().toLowerCase();
  switch (typeOf(shape)) {
    case "boolean":
      if (["true", "yes", "on", "1"].includes(word)) return true;
      return ["false", "no", "off", "0"].includes(word) ? false : raw;
    case "integer":
    case "number":
      return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(word) ? Number(word) : raw;
    default:
      return choicesOf(shape).find((choice) => choice.toLowerCase() === word) ?? raw;
  }
}
