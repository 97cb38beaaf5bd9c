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

/**
 * Runs `action` again and again, with a proxy answering one more of its requests each time: the first, the second, and
 * so on. A request that is sent again gets the same answer. Returns the requests whose answer the action did not reject.
 * `prepare` gives the action a fresh start. Once a run has been left alone, it is the last.
 */
export async function believedAnswers(answer: () => Response, prepare: () => Promise<() => Promise<unknown>>) {
  const [send, believed] = [fetch, [] as string[]];
  for (let target = 0; ; target++) {
    const action = await prepare();
    let [count, hit] = [0, ""];
    const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
      const line = `${init?.method} ${url}`;
      if (count++ === target) hit = line;
      return line === hit ? answer() : send(url, init);
    });
    const error = await Promise.resolve()
      .then(action)
      .then(
        () => undefined,
        (error: unknown) => error,
      );
    spy.mockRestore();
    if (hit === "") return error ? Promise.reject(error) : believed;
    if (!/A proxy may have answered/.test(String(error))) believed.push(`${hit}: ${error ?? "no error"}`);
  }
}
