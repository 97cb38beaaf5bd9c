import { percentDecoded } from "../text/format.ts";

// An MCP server's variables hold its credentials, but also its host or user. To take one of those for a secret would
// garble answers, and refuse every change that mentions `localhost`.

const SECRET_NAME = /(TOKEN|SECRET|KEY|PASS|PASSWORD|PASSWD|PASSPHRASE|PWD|CREDENTIAL|WEBHOOK)S?(_|$)|AUTH$/i;
const PLAIN_NAME = /(HOST|PORT|USER|NAME|EMAIL|REGION|PATH|FILE|DIR|DATABASE|SCHEMA|PROJECT|ORG)S?$/i;
/** From this length, a value may be a secret though its name does not say so. */
const LONG = 16;

/** It has no login, and no parameters, which may hold a key. */
const PLAIN_URL = /^[\w+.:-]+:\/\/[^@?#;\s]*$/;
const URL_PASSWORD = /:\/\/[^/:]*:([^/]+)@/;
const HEADER_TOKEN = /^(?:Bearer|Basic) +(\S+)$/i;

export function isNamedAsSecret(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** What may be secret in a server's variable: its value, and the parts of it that a server may quote alone. */
export function secretsIn(name: string, value: string, { isHeader }: { isHeader: boolean }): string[] {
  const isPlain = value.length < LONG || PLAIN_NAME.test(name) || PLAIN_URL.test(value);
  const whole = isHeader || isNamedAsSecret(name) || !isPlain ? value : undefined;
  const password = URL_PASSWORD.exec(value)?.[1];
  const secrets = [whole, password, password && percentDecoded(password), HEADER_TOKEN.exec(value)?.[1]];
  return secrets.filter((secret) => secret !== undefined);
}
