/** `status` is 0 where the server could not be reached. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function getJson<T>(path: string, signal?: AbortSignal): Promise<T> {
  return request(path, { signal });
}

export function postJson<T = unknown>(path: string, body: object = {}): Promise<T> {
  return request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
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
