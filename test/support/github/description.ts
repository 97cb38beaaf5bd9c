import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import formats from "ajv-formats";

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  allOf?: Schema[];
}
type Content = { required?: boolean; content?: Record<string, { schema?: Schema }> };
interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}
interface Excerpt {
  operation: Operation;
  components: { schemas: Record<string, Schema> };
}

const PACKAGE = fileURLToPath(new URL("../../tools/node_modules/@octokit/openapi/", import.meta.url));
const CACHE = fileURLToPath(new URL("../../../.cache/", import.meta.url));
/** GitHub's docs give these for every route, though the description lists them only here and there. */
const GENERAL = [304, 401, 403, 404, 422];
const PROSE = ["description", "title", "summary", "example", "examples", "discriminator", "default"];

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));
const jsonSchema = (part?: Content) => part?.content?.["application/json"]?.schema;

/** Cuts one operation and the schemas that it uses out of the description, as plain JSON Schema. */
function cut(whole: ReturnType<typeof readJson>, route: string): Excerpt {
  const [method = "", path = ""] = route.split(" ");
  const operation = whole.paths[path]?.[method.toLowerCase()];
  if (!operation) throw new Error(`${route} is not in GitHub's description.`);
  const schemas: Record<string, unknown> = {};
  function convert(node: unknown, keysAreNames = false): unknown {
    if (Array.isArray(node)) return node.map((item) => convert(item));
    if (typeof node !== "object" || node === null) return node;
    const { $ref } = node as Schema;
    if ($ref) {
      const [, , kind = "", name = ""] = $ref.split("/");
      if (kind !== "schemas") return convert(whole.components[kind][name]);
      if (!(name in schemas)) {
        schemas[name] = {};
        schemas[name] = convert(whole.components.schemas[name]);
      }
      return { $ref };
    }
    const { nullable, ...rest }: Schema = Object.fromEntries(
      Object.entries(node)
        .filter(([key]) => keysAreNames || !(PROSE.includes(key) || key.startsWith("x-")))
        .map(([key, value]) => [key, convert(value, !keysAreNames && key === "properties")]),
    );
    return nullable ? { anyOf: [{ type: "null" }, rest], orNull: rest } : rest;
  }
  return { operation: convert(operation), components: { schemas } } as Excerpt;
}

/** Checks traffic against GitHub's OpenAPI description. Routes are written as it does: `GET /repos/{owner}/{repo}`. */
export function openDescription() {
  const folder = `${CACHE}github-openapi-${readJson(`${PACKAGE}package.json`).version}/`;
  const excerpts = new Map<string, Excerpt & { compiled: Map<string, ReturnType<Ajv["compile"]>> }>();
  // Routes share large schemas, such as a repository's, so each is compiled once under its own name.
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    logger: false,
    inlineRefs: false,
    code: { optimize: false },
  });
  formats.default(ajv);
  let whole: unknown;

  function load(route: string) {
    const known = excerpts.get(route);
    if (known) return known;
    const file = `${folder}${route.replace(/\W+/g, "-")}.json`;
    if (!existsSync(file)) {
      whole ??= readJson(`${PACKAGE}generated/api.github.com.json`);
      mkdirSync(folder, { recursive: true });
      const draft = `${file}.${randomUUID()}`;
      writeFileSync(draft, JSON.stringify(cut(whole, route)));
      renameSync(draft, file);
    }
    const excerpt: Excerpt = JSON.parse(readFileSync(file, "utf8").replaceAll('"#/components/', '"/components/'));
    for (const [name, schema] of Object.entries(excerpt.components.schemas)) {
      const key = `/components/schemas/${name}`;
      if (!(key in ajv.schemas)) ajv.addSchema(schema, key);
    }
    const entry = { ...excerpt, compiled: new Map() };
    excerpts.set(route, entry);
    return entry;
  }

  function check(route: string, part: string, schema: Schema, value: unknown): string[] {
    const { compiled } = load(route);
    const validate = compiled.get(part) ?? ajv.compile(schema);
    compiled.set(part, validate);
    return validate(value) ? [] : [`${route}: ${ajv.errorsText(validate.errors?.slice(0, 6), { dataVar: part })}`];
  }

  function checkRequest(route: string, parameters: Record<string, string>, body: unknown): string[] {
    const { operation } = load(route);
    const problems = Object.entries(parameters).flatMap(([name, text]) => {
      const schema = operation.parameters?.find((parameter) => parameter.name === name)?.schema;
      if (!schema) return [`${route}: there is no parameter ${name}`];
      const typed = ["integer", "boolean"].includes(schema.type ?? "") && /^(0|[1-9]\d*|true|false)$/.test(text);
      return check(route, name, schema, typed ? JSON.parse(text) : text);
    });
    const schema = jsonSchema(operation.requestBody);
    if (body === undefined) return operation.requestBody?.required ? [...problems, `${route}: no body`] : problems;
    if (!schema) return [...problems, `${route}: takes no body`];
    // GitHub ignores a misspelt field, so a test has to notice it.
    const fields = (schema as { orNull?: Schema }).orNull?.properties ?? schema.properties;
    const unknown = fields ? Object.keys(body ?? {}).filter((key) => !(key in fields)) : [];
    problems.push(...unknown.map((key) => `${route}: there is no field ${key}`));
    return [...problems, ...check(route, "request", schema, body)];
  }

  function checkResponse(route: string, status: number, body: unknown): string[] {
    const response = load(route).operation.responses[status];
    if (!response) return GENERAL.includes(status) ? [] : [`${route}: never answers ${status}`];
    const schema = jsonSchema(response);
    return schema ? check(route, `response ${status}`, schema, body) : [];
  }

  /** Adds the required links and counters that the stand-in does not model. It never changes a value that is given. */
  function complete(route: string, status: number, body: unknown): unknown {
    const { operation, components } = load(route);
    function fill(schema: Schema & { orNull?: Schema }, value: unknown, name: string): unknown {
      if (value === null) return null;
      if (schema.$ref) return fill(components.schemas[schema.$ref.split("/")[3] ?? ""] ?? {}, value, name);
      if (schema.orNull) return value === undefined ? null : fill(schema.orNull, value, name);
      if (schema.allOf) return schema.allOf.reduce<unknown>((filled, part) => fill(part, filled, name), value);
      if (Array.isArray(value)) return value.map((item) => fill(schema.items ?? {}, item, name));
      if (schema.properties && (value === undefined || typeof value === "object")) {
        const filled: Record<string, unknown> = { ...value };
        for (const [key, property] of Object.entries(schema.properties)) {
          if (filled[key] !== undefined || schema.required?.includes(key))
            filled[key] = fill(property, filled[key], key);
        }
        return filled;
      }
      if (value !== undefined) return value;
      if (schema.format?.startsWith("uri") || /(url|href)$/.test(name)) return "https://github.invalid/";
      if (schema.format === "date-time") return "2020-01-01T00:00:00Z";
      return schema.enum?.[0] ?? { string: "", integer: 0, boolean: false, array: [], object: {} }[schema.type ?? ""];
    }
    const schema = jsonSchema(operation.responses[status]);
    return schema ? fill(schema, body, "") : body;
  }

  return { checkRequest, checkResponse, complete };
}
