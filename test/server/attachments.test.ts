import { expect, test } from "vitest";
import { createWorld } from "../support/in-process/world.ts";

async function served() {
  const world = await createWorld();
  await world.pause();
  const { origin, token } = await world.serve();
  const call = (path: string, body?: FormData | string, more = {}) =>
    fetch(`${origin}/api${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}`, ...more },
      body,
    });
  return { world, origin, call };
}

function form(json: object, ...files: File[]) {
  const data = new FormData();
  data.set("json", JSON.stringify(json));
  for (const file of files) data.append("file", file);
  return data;
}

test("files come back unchanged, behind the token, and as nothing that a browser would run", async () => {
  const { world, origin, call } = await served();
  const bytes = Buffer.alloc(
    6e6,
    Uint8Array.from({ length: 256 }, (_, byte) => byte),
  );
  const name = 'снимок "1";.PNG';
  const filed = form({ title: "Crash", body: "a\nb" }, new File([bytes], name));
  for (const _ of ["first", "again"]) {
    expect(await (await call("/issues", filed, { "Idempotency-Key": "one" })).json()).toEqual({ number: 1 });
  }
  const pages = ["a.html", "a.svg", "a.js", "png"].map((one) => new File(["<script>"], one, { type: "text/html" }));
  const { id } = await (await call("/issues/1/comments", form({ body: "" }, ...pages))).json();
  expect(await world.show()).toMatchObject({ body: "a\nb", attachments: [{ name, size: bytes.length }] });

  const image = await call("/issues/1/attachments/0");
  expect(bytes.equals(Buffer.from(await image.arrayBuffer()))).toBe(true);
  expect(image.headers.get("content-type")).toBe("image/png");
  expect(decodeURIComponent(String(image.headers.get("content-disposition")))).toBe(`inline; filename*=UTF-8''${name}`);
  for (const index of pages.keys()) {
    expect(Object.fromEntries((await call(`/issues/1/comments/${id}/attachments/${index}`)).headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": expect.stringMatching(/^attachment;/),
      "x-content-type-options": "nosniff",
      "cross-origin-resource-policy": "same-origin",
    });
  }
  expect((await fetch(`${origin}/api/issues/1/attachments/0`)).status).toBe(401);
  for (const path of ["1/attachments/1", "2/attachments/0", "1/comments/0/attachments/0"]) {
    expect((await call(`/issues/${path}`)).status, path).toBe(404);
  }
});

test("a wrong form files nothing, and only a form may be large", async () => {
  const { world, call } = await served();
  const refusal = async (...request: [FormData | string, object?]) => {
    const response = await call("/issues", ...request);
    return `${response.status} ${(await response.json()).error}`;
  };
  const [issue, file] = [{ title: "Crash" }, new File(["boom"], "a.log")];
  const misnamed = form(issue);
  misnamed.set("files", file);

  expect(await refusal(form(issue, ...Array(11).fill(file)))).toBe("400 file: the limit is 10 files");
  expect(await refusal(misnamed)).toMatch(/^400 .*"files"/);
  expect(await refusal(form({}, file))).toMatch(/^400 title/);
  expect(await refusal("--", { "Content-Type": "multipart/form-data; boundary=x" })).toMatch(/^400 .*multipart/);
  expect(await refusal(form(issue, file), { Origin: "http://127.0.0.1:1" })).toMatch(/^403/);
  expect(await refusal(JSON.stringify({ ...issue, more: "x".repeat(6e6) }))).toBe("413 The body is larger than 5 MB.");
  expect(await world.statuses()).toEqual([]);
});
