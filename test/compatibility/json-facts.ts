/** A line for each key and type in the value, as in `status --json: .issues[].number is number`. */
export function jsonFacts(source: string, value: unknown, path = ""): string[] {
  const fact = (type: string) => `${source}: ${path || "."} is ${type}`;
  if (value === null) return [fact("null")];
  if (Array.isArray(value)) return [fact("array"), ...value.flatMap((item) => jsonFacts(source, item, `${path}[]`))];
  const fields = typeof value === "object" ? Object.entries(value) : [];
  return [fact(typeof value), ...fields.flatMap(([key, field]) => jsonFacts(source, field, `${path}.${key}`))];
}
