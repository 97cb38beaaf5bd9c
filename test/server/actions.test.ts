import { expect, test } from "vitest";
import { eventually } from "../support/eventually.ts";
import { createWorld, type WorldOptions } from "../support/in-process/world.ts";

async function served(options?: WorldOptions) {
  const world = await createWorld(options);
  const { origin, token } = await world.serve();
  const call = async (path: string, body?: object, key?: string) => {
    const headers = { Authorization: `Bearer ${token}`, ...(key && { "Idempotency-Key": key }) };
    const response = await fetch(`${origin}/api${path}`, {
      headers,
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
    });
    return { status: response.status, ...(await response.json()) };
  };
  return { world, call };
}

test("a POST that repeats a key acts once, even while the first is under way, and a failed one can be tried again", async () => {
  const { world, call } = await served();
  await world.pause();
  const file = (key?: string, title = "Add a file") => call("/issues", { title }, key);

  expect(await file("one", " ")).toMatchObject({ status: 400 });
  expect(await Promise.all([file("one"), file("one")])).toEqual(Array(2).fill({ status: 201, number: 1 }));
  expect([await file("one"), await file("two"), await file()].map(({ number }) => number)).toEqual([1, 2, 3]);
  expect([(await call("/responses/two")).response, (await call("/responses/three")).response]).toEqual([
    { number: 2 },
    null,
  ]);
  expect(await call("/resume", {}, "one")).toMatchObject({ status: 422 });
});

test("of two answers to one request, only one is posted, and its outcome can be read", async () => {
  const { world, call } = await served({ settings: { merge: "manual" } });
  await world.file();
  const request = await eventually(async () => (await call("/inbox")).items[0].id);
  const answer = (body: string, named = request) => call("/issues/1/comments", { body, request: named });

  expect(await answer("/pause", null)).toEqual({ status: 409, error: expect.stringContaining("begun to wait") });
  const both = await Promise.all([answer("/approve"), answer("/approve")]);
  expect(both.map(({ status }) => status).sort()).toEqual([201, 409]);

  const { id } = both.find(({ status }) => status === 201);
  await eventually(async () => expect(await call(`/issues/1/comments/${id}`)).toEqual({ status: 200, state: "done" }));
  expect((await world.show()).comments.filter(({ body }) => body === "/approve")).toHaveLength(1);
});

test("an answer that comes before its request's comment is posted waits for it, and counts", async () => {
  let post = () => {};
  const posted = new Promise<void>((resolve) => {
    post = resolve;
  });
  const { world, call } = await served({
    settings: { merge: "manual" },
    forge: (real) => ({
      async createComment(number, body) {
        if (body.includes("`/approve`")) await posted;
        return real.createComment(number, body);
      },
    }),
  });
  await world.file();
  const request = await eventually(async () => (await call("/inbox")).items[0].id);
  setTimeout(post, 300);
  const { id } = await call("/issues/1/comments", { body: "/approve", request });

  await eventually(async () => expect((await call(`/issues/1/comments/${id}`)).state).not.toBe("waiting"));
  expect(await call(`/issues/1/comments/${id}`)).toEqual({ status: 200, state: "done" });
});

test("of two reverts of one merge only one is posted, and none that names another merge", async () => {
  const { world, call } = await served();
  await world.file();
  const request = await eventually(async () => (await call("/issues/1")).revertId ?? expect.fail("not merged"));
  await world.pause();
  const revert = async (named: string) =>
    (await call("/issues/1/comments", { body: "/revert", request: named })).status;

  expect(await revert("merge-0")).toBe(409);
  expect((await Promise.all([revert(request), revert(request)])).sort()).toEqual([201, 409]);
  await eventually(async () =>
    expect(await call("/issues/1")).toMatchObject({ revertId: null, card: { reverting: true } }),
  );
});
