// Tells whether a JSON Schema still accepts all that an earlier one did, with the same defaults.
import { isDeepStrictEqual } from "node:util";

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"] as const;
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"] as const;
const FORMS = ["pattern", "format"] as const;
const KEPT: readonly string[] = [...LOWER_BOUNDS, ...UPPER_BOUNDS, ...FORMS, "default", "enum"];

type Bound = (typeof LOWER_BOUNDS | typeof UPPER_BOUNDS)[number];
type Limits = { [Name in Bound]?: number } & { pattern?: string; format?: string; default?: unknown; enum?: unknown[] };

export interface Schema extends Limits {
  type?: string | string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  propertyNames?: Schema;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

/** By path and type, as in `settings.agent.kind: string`. */
export type Rules = Record<string, Limits & { required?: string[] }>;

export function rulesOf(schema: Schema, path: string): Rules {
  const {
    type = [],
    anyOf = [],
    items,
    properties = {},
    propertyNames,
    additionalProperties: values,
    required,
  } = schema;
  const limits = Object.fromEntries(Object.entries(schema).filter(([name]) => KEPT.includes(name)));
  return Object.assign(
    Object.fromEntries([type].flat().map((one) => [`${path}: ${one}`, { ...limits, required }])),
    ...anyOf.map((choice) => rulesOf({ ...limits, ...choice }, path)),
    ...Object.entries(properties).map(([key, field]) => rulesOf(field, `${path}.${key}`)),
    items && rulesOf(items, `${path}[]`),
    propertyNames && rulesOf(propertyNames, `${path} keys`),
    typeof values === "object" && rulesOf(values, `${path}.*`),
  );
}

/** Each way in which `today` refuses or changes what `released` took. */
export function breaches(released: Rules, today: Rules): string[] {
  return Object.entries(released).flatMap(([path, was]) => {
    const now = today[path] ?? today[path.replace(/: integer$/, ": number")];
    if (!now) return `${path} is gone`;
    const changed = [
      ...LOWER_BOUNDS.filter((name) => (now[name] ?? -Infinity) > (was[name] ?? -Infinity)),
      ...UPPER_BOUNDS.filter((name) => (now[name] ?? Infinity) < (was[name] ?? Infinity)),
      ...FORMS.filter((name) => now[name] !== undefined && now[name] !== was[name]),
      ...(isDeepStrictEqual(now.default, was.default) ? [] : ["default" as const]),
      ...(now.enum && !was.enum?.every((value) => now.enum?.includes(value)) ? ["enum" as const] : []),
      ...(now.required?.some((key) => !was.required?.includes(key)) ? ["required" as const] : []),
    ];
    return changed.map((name) => `${path} had ${name} ${JSON.stringify(was[name])}, now ${JSON.stringify(now[name])}`);
  });
}
