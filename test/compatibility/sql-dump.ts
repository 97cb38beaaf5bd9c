import Libsql from "libsql";

type Table = { type: string; name: string; sql: string };

/** The SQLite file as statements, one row to a line. */
export function dumpDatabase(file: string): string {
  const db = new Libsql(file);
  const column = (query: string) => (db.prepare(query).raw().all() as unknown[][]).map(([value]) => String(value));
  const lines = ["journal_mode", "user_version"].map((name) => `pragma ${name} = ${column(`pragma ${name}`)};`);
  lines.push("begin;");
  const schema = db.prepare("select type, name, sql from sqlite_schema where sql is not null").all() as Table[];
  for (const { type, name, sql } of schema) {
    lines.push(`${sql};`);
    if (type !== "table") continue;
    const values = column(`select name from pragma_table_info('${name}')`).map((one) => `quote("${one}")`);
    const rows = column(`select ${values.join(" || ', ' || ")} from "${name}" order by rowid`);
    lines.push(...rows.map((row) => `insert into ${name} values (${row.replaceAll("\n", "' || char(10) || '")});`));
  }
  db.close();
  return `${lines.join("\n")}\ncommit;\n`;
}

export function loadDatabase(file: string, dump: string) {
  const db = new Libsql(file);
  db.exec(dump);
  db.close();
}
