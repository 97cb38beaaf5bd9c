import pg from "pg";
import { LastingError, messageOf, UsageError, UserError } from "../../domain/errors.ts";
import { percentDecoded } from "../../domain/text/format.ts";

/** Postgres could not be reached, or the connection broke. Another try may work. */
export class Interrupted extends UserError {}

/** Lost connections, shutdown and start-up, too many clients, an idle transaction cut off, a standby, a deadlock. */
const TRANSIENT = /^(08|57P0[1235]|53300|25P03|25006|40001|40P01)/;

const ADVICE: readonly (readonly [code: RegExp, advice: string])[] = [
  [/^28/, "Check the user and password in database_url."],
  [/^3D000/, "Create the database, or correct its name in database_url."],
  [/^42501/, "Make the user in database_url the owner of the database."],
  [/^42P07/, "Give HydraFlow a database of its own."],
  [/^53100/, "The server's disk is full. Free some space; what was saved before is intact."],
];

export interface Server {
  url: string;
  /** Host, port and database, for messages. */
  name: string;
  /** Turns what `pg` threw into an error that holds no password, which is why it has no `cause`. */
  explain(error: unknown): Error;
}

export function serverAt(url: string): Server {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^postgres(ql)?:$/.test(parsed.protocol) || /[@#]/.test(parsed.pathname + parsed.hash)) {
    throw new UsageError(
      "database_url must look like postgres://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded.",
    );
  }
  const name = `${parsed.host}${parsed.pathname}`;
  const passwords = [parsed.password, percentDecoded(parsed.password), parsed.searchParams.get("password") ?? ""];
  return {
    url,
    name,
    explain(error: unknown): Error {
      // Node reports a host with several addresses as one error with no message.
      const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      const reason = passwords.filter(Boolean).reduce((text, password) => text.replaceAll(password, "***"), message);
      const failure = `Cannot use Postgres at ${name} (${reason}).`;
      const code = error instanceof pg.DatabaseError ? (error.code ?? "") : undefined;
      if (code === undefined || TRANSIENT.test(code)) {
        return new Interrupted(`${failure} Check that it is running, and that database_url is right.`);
      }
      const advice = ADVICE.find(([pattern]) => pattern.test(code))?.[1];
      return advice ? new LastingError(`${failure} ${advice}`) : new Error(failure);
    },
  };
}
