import { hintFor } from "./hints.ts";
import { childOf, choicesOf, dotted, fieldsOf, itemOf, type Path, type Shape, typeOf } from "./shape.ts";
import { type Diagnostics, isRecord, retiredKeyWarning, type Source } from "./source.ts";
import { suggestion } from "./suggestion.ts";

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
      : (hintFor(path) ?? suggestion(key, known));
    diagnostics.problems.push(`${source.locate(path)}: ${dotted(path)} is not a setting.${advice}`);
  }

  function value(raw: unknown, shape: Shape, path: Path): unknown {
    const type = typeOf(shape);
    if (typeof raw === "string" && raw.trim().includes("\u00A0")) {
      diagnostics.warnings.push(`${source.locate(path)}: ${dotted(path)} holds a no-break space. Type a plain space.`);
    }
    if (type === "object" && isRecord(raw)) return group(raw, shape, path);
    if (type !== "array") return typeof raw === "string" ? scalar(raw, shape) : raw;
    const items = typeof raw === "string" ? list(raw, path) : raw;
    return Array.isArray(items) ? items.map((item, index) => value(item, itemOf(shape), [...path, index])) : items;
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
    // A glob may hold commas, as in *.{js,ts}.
    return text.split(path.at(-1) === "test_paths" ? /,(?![^{]*\})/ : ",").flatMap((item) => item.trim() || []);
  }

  return group(source.values, root, []);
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
