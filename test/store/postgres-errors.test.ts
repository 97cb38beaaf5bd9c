import pg from "pg";
import { expect, test } from "vitest";
import { kindOf } from "../../src/domain/errors.ts";
import { serverAt } from "../../src/store/postgres/errors.ts";

test.each([
  ["a full disk", "53100", "lasting"],
  ["a changed password", "28P01", "lasting"],
  ["a restart", "57P01", "passing"],
])("%s in Postgres (%s) is a %s error", (message, code, kind) => {
  const error = Object.assign(new pg.DatabaseError(message, 0, "error"), { code });
  expect(kindOf(serverAt("postgres://db.example.com/hydraflow").explain(error))).toBe(kind);
});
