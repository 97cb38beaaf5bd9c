import { onTestFinished, vi } from "vitest";

/** What a proxy may send with a status of success, though it passed nothing on. */
export const PROXY_ANSWERS = [
  () => new Response("<html>Back soon</html>", { headers: { "content-type": "text/html" } }),
  () => new Response("Accepted", { status: 202 }),
  () => Response.json({ status: "maintenance" }),
  () => new Response(""),
  () => new Response(null, { status: 204 }),
];

/** Answers, in the server's place, the next request of this process whose `METHOD URL BODY` matches. */
export function answerOnce(request: RegExp, answer: () => Response) {
  const send = fetch;
  const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
    if (!request.test(`${init?.method} ${url} ${init?.body}`)) return send(url, init);
    spy.mockRestore();
    return answer();
  });
  onTestFinished(() => spy.mockRestore());
}
