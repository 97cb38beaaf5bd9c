import { type Compilable, type Expression, type Kysely, type QueryResult, sql } from "kysely";
import type { Tables } from "./tables.ts";

/** A placeholder for one field of the values that the query is run with. */
export type Given<Values> = <Name extends keyof Values>(name: Name) => Expression<Values[Name]>;

export type Prepared<Values, Row> = (db: Kysely<Tables>, values: Values) => Promise<QueryResult<Row>>;

/** Compiles a frequent query once: building it takes several times as long as SQLite takes to run it. */
export function prepared<Values, Row>(build: (given: Given<Values>) => Compilable<Row>): Prepared<Values, Row> {
  const names = new Map<unknown, keyof Values>();
  const query = build((name) => {
    const placeholder = Symbol();
    names.set(placeholder, name);
    return sql`${placeholder}`;
  }).compile();
  return (db, values) => {
    const parameters = query.parameters.map((parameter) => {
      const name = names.get(parameter);
      return name === undefined ? parameter : values[name];
    });
    return db.executeQuery<Row>({ ...query, parameters });
  };
}
