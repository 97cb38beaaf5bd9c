import Libsql from "libsql";
import { z } from "zod";
import { decodeText } from "./tables.ts";

const QUERY = `select (select value from facts where key = 'checkout') as checkout,
  exists (select 1 from local_issues union all select 1 from summaries) as used`;
const rowsSchema = z.tuple([z.object({ checkout: z.string().nullable(), used: z.number() })]);

/** Reads a database that may be another project's, so it doesn't migrate it. Undefined if it has no issues. */
export function peekDatabase(file: string): { checkout: string | undefined } | undefined {
  let connection: Libsql.Database | undefined;
  try {
    connection = new Libsql(file);
    connection.exec("pragma busy_timeout = 1000");
    const [{ checkout, used }] = rowsSchema.parse(connection.prepare(QUERY).all());
    return used ? { checkout: checkout === null ? undefined : decodeText(checkout) } : undefined;
  } catch {
    // Another project's damaged database must not stop this one.
    return undefined;
  } finally {
    connection?.close();
  }
}
