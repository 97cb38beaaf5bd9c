import { childOf, choicesOf, dotted, fieldsOf, itemOf, type Path, type Shape, typeOf } from "./shape.ts";
import { isGroup, type Remarks, retirementOf, type Source, suggestion } from "./source.ts";

/**
 * Gives each typed word the type that its setting has, so `off` is false for a switch and a word anywhere else.
 * What does not fit is passed on unchanged, for the schema to refuse.
 */
export function coerce(source: Source, root: Shape, remarks: Remarks): Record<string, unknown> {
  function group(values: Readonly<Record<string, unknown>>, shape: Shape, path: Path): Record<string, unknown> {
    const known = [...fieldsOf(shape).keys()];
    const entries = Object.entries(values).flatMap(([key, typed]): [string, unknown][] => {
      if (known.length > 0 && !known.includes(key)) {
        unknownKey(key, known, path);
        return [];
      }
      const field = childOf(shape, key);
      const blank = typeof typed === "string" && typed.trim() === "" && typeOf(field) !== "array";
      return typed === null || blank ? [] : [[key, value(typed, field, [...path, key])]];
    });
    return Object.fromEntries(entries);
  }

  function unknownKey(key: string, known: readonly string[], parent: Path): void {
    const path = [...parent, key];
    const retirement = retirementOf(key);
    if (retirement) {
      remarks.warnings.push(`${source.locate(path)}: ${retirement}`);
      return;
    }
    const advice = fieldsOf(root).has(key)
      ? `${key} belongs at the top level, with no indent.`
      : suggestion(key.toLowerCase(), known);
    remarks.problems.push(`${source.locate(path)}: ${dotted(path)} is not a setting. ${advice}`);
  }

  function value(typed: unknown, shape: Shape, path: Path): unknown {
    const type = typeOf(shape);
    if (typeof typed === "string" && typed.trim().includes("\u00A0")) {
      remarks.warnings.push(`${source.locate(path)}: ${dotted(path)} holds a no-break space. Type a plain space.`);
    }
    if (type === "object" && isGroup(typed)) return group(typed, shape, path);
    if (type !== "array") return typeof typed === "string" ? scalar(typed, shape) : typed;
    const items = typeof typed === "string" ? list(typed, path) : typed;
    return Array.isArray(items) ? items.map((item, index) => value(item, itemOf(shape), [...path, index])) : items;
  }

  function list(typed: string, path: Path): string[] {
    const text = typed.trim();
    if (path.at(-1) === "command" && /\s/.test(text)) {
      remarks.problems.push(
        `${source.locate(path)}: ${dotted(path)} is one string with spaces, but no shell splits it. ` +
          "List the program and each argument, such as [node, agent.js].",
      );
    } else if (text.startsWith("[") && text.endsWith("]")) {
      remarks.problems.push(`${source.locate(path)}: write ${dotted(path)} as a,b with no brackets or inner quotes.`);
    }
    return text.split(",").flatMap((item) => item.trim() || []);
  }

  return group(source.values, root, []);
}

function scalar(typed: string, shape: Shape): unknown {
  const word = typed.trim().toLowerCase();
  switch (typeOf(shape)) {
    case "boolean":
      if (["true", "yes", "on", "1"].includes(word)) return true;
      return ["false", "no", "off", "0"].includes(word) ? false : typed;
    case "integer":
    case "number":
      return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(word) ? Number(word) : typed;
    default:
      return choicesOf(shape).find((choice) => choice.toLowerCase() === word) ?? typed;
  }
}
