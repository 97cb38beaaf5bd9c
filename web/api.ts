/** `status` is 0 where the server could not be reached. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Whether the server understood the request and said no. After any other failure, the same request may yet work. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status >= 400 && error.status < 500;
}

/** Longer than the server waits for a forge. */
const POST_TIMEOUT_MS = 90_000;
const UPLOAD_TIMEOUT_MS = 300_000;

export function getJson<T>(path: string, signal?: AbortSignal): Promise<T> {
  return request(path, { signal });
}

/** The server acts once for each `key`, however often it is sent. */
export function postJson<T>(path: string, body: object, key: string, files: readonly File[]): Promise<T> {
  const [json, headers] = [JSON.stringify(body), new Headers({ "idempotency-key": key })];
  if (files.length === 0) {
    headers.set("content-type", "application/json");
    return request(path, { method: "POST", headers, body: json, signal: AbortSignal.timeout(POST_TIMEOUT_MS) });
  }
  const form = new FormData();
  form.set("json", json);
  for (const file of files) form.append("file", file);
  return request(path, { method: "POST", headers, body: form, signal: AbortSignal.timeout(UPLOAD_TIMEOUT_MS) });
}

/** The page and the server ship in one package and share their types, so responses are not validated. */
async function request<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetch(path, init).catch(() => {
    throw new ApiError(0, "HydraFlow cannot be reached. Check that it is still running, then try again.");
  });
  if (response.ok) return response.json();
  const problem: { error?: unknown } | null = await response.json().catch(() => null);
  const message = typeof problem?.error === "string" ? problem.error : `The server answered ${response.status}.`;
  throw new ApiError(response.status, message);
}
