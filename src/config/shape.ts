import { z } from "zod";
import { settingsSchema } from "../domain/settings.ts";

/** What one setting accepts. The loader, the reference and editors all work from this JSON Schema. */
export type Shape = z.core.JSONSchema.JSONSchema;
export type Path = readonly PropertyKey[];

let settings: Shape | undefined;

/** It is slow to work out, so every caller gets the same object, and must not change it. */
export function settingsShape(): Shape {
  settings ??= z.toJSONSchema(settingsSchema, { io: "input", target: "draft-7", unrepresentable: "any" });
  return settings;
}

function shapeOf(value: Shape | boolean | (Shape | boolean)[] | undefined): Shape {
  return typeof value === "object" && !Array.isArray(value) ? value : {};
}

function variantsOf(shape: Shape): Shape[] {
  return (shape.anyOf ?? shape.oneOf)?.map(shapeOf).flatMap(variantsOf) ?? [shape];
}

/** Undefined where a setting takes values of several types. */
export function typeOf(shape: Shape): string | undefined {
  const types = new Set(variantsOf(shape).flatMap((variant) => variant.type ?? []));
  types.delete("null");
  return types.size === 1 ? [...types][0] : undefined;
}

export function itemOf(shape: Shape): Shape {
  return shapeOf(shape.items);
}

/** The keys that a group of settings may hold. */
export function fieldsOf(shape: Shape): Map<string, Shape> {
  const entries = variantsOf(shape).flatMap((variant): [string, Shape][] => [
    ...Object.entries(variant.properties ?? {}).map(([key, field]): [string, Shape] => [key, shapeOf(field)]),
    ...choicesOf(shapeOf(variant.propertyNames)).map((key): [string, Shape] => [key, entryOf(variant)]),
  ]);
  const fields = new Map<string, Shape>();
  for (const [key, field] of entries) {
    const earlier = fields.get(key);
    fields.set(key, earlier ? { ...earlier, anyOf: [earlier, field] } : field);
  }
  return fields;
}

function entryOf(shape: Shape): Shape {
  return shapeOf(shape.additionalProperties);
}

export function childOf(shape: Shape, key: PropertyKey): Shape {
  return typeof key === "number" ? itemOf(shape) : (fieldsOf(shape).get(String(key)) ?? entryOf(shape));
}

export function choicesOf(shape: Shape): string[] {
  const choices = variantsOf(shape).flatMap((variant) => variant.enum ?? variant.const ?? []);
  return [...new Set(choices.map(String))];
}

/** Scalars, and lists of them, fit in an environment variable. */
export function isFlat(shape: Shape): boolean {
  return typeOf(typeOf(shape) === "array" ? itemOf(shape) : shape) !== "object";
}

/** Completes the sentence "It must be …". */
export function expectation(shape: Shape): string {
  const choices = choicesOf(shape);
  if (choices.length > 0) return choices.length === 1 ? `${choices[0]}` : `one of ${choices.join(", ")}`;
  switch (typeOf(shape)) {
    case "boolean":
      return "true or false";
    case "integer":
      return `a whole number${rangeOf(shape)}`;
    case "number":
      return `a number${rangeOf(shape)}`;
    case "array":
      return shape.minItems ? `a list of at least ${shape.minItems}` : "a list";
    case "object":
      return fieldsOf(shape).size > 0
        ? `a group of settings (${[...fieldsOf(shape).keys()].join(", ")})`
        : "a group with a key for each name";
    case "string":
      return shape.format === "uri" ? "a URL" : "text";
    default:
      return variantsOf(shape).length > 1 ? variantsOf(shape).map(expectation).join(" or ") : "a value";
  }
}

function rangeOf({ minimum, exclusiveMinimum, maximum }: Shape): string {
  const top = maximum === Number.MAX_SAFE_INTEGER ? undefined : maximum;
  const upTo = top === undefined ? "" : ` up to ${top}`;
  if (exclusiveMinimum !== undefined) return ` above ${exclusiveMinimum}${upTo && `,${upTo}`}`;
  if (minimum === undefined) return upTo;
  return top === undefined ? ` from ${minimum} up` : ` from ${minimum} to ${top}`;
}

export function dotted(path: Path): string {
  return z.core.toDotPath([...path]);
}
