import { z } from "zod";

type Schema = Record<string, unknown>;

const schema = z.record(z.string(), z.unknown());
const partsSchema = z.object({
  properties: z.record(z.string(), schema).optional(),
  required: z.array(z.string()).default([]),
  items: schema.optional(),
});

/**
 * Codex asks for OpenAI's strict mode, in which every property is required, no other is allowed, and none has a
 * default. An optional property becomes one that may be `null`, which answers treat as left out.
 */
export function strictSchema({ default: _, ...loose }: Schema): Schema {
  const { properties, required, items } = partsSchema.parse(loose);
  if (items) return { ...loose, items: strictSchema(items) };
  if (!properties) return loose;
  const strict = Object.entries(properties).map(([name, property]): [string, Schema] => [
    name,
    required.includes(name) ? strictSchema(property) : { anyOf: [strictSchema(property), { type: "null" }] },
  ]);
  return {
    ...loose,
    properties: Object.fromEntries(strict),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}
