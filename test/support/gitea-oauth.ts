import type { Login } from "./gitea-server.ts";

/** The code is read from the redirect, which is never followed. */
export const redirectUri = (url: string) => `${url}/callback`;

export interface OAuthApp {
  client_id: string;
  client_secret: string;
}

/**
 * Signs in as a browser would, grants these scopes to the app, and returns its token.
 * Gitea 1.25 hashes a personal token 10,000 times for each request, which is half of its work. This one is only signed.
 */
export async function grantToken(url: string, app: OAuthApp, login: Login, password: string, scopes: string[]) {
  const cookies = new Map<string, string>();
  async function visit(path: string, form?: Record<string, string>) {
    const response = await fetch(url + path, {
      ...(form && { method: "POST", body: new URLSearchParams({ ...form, _csrf: cookies.get("_csrf") ?? "" }) }),
      headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
      redirect: "manual",
    });
    for (const cookie of response.headers.getSetCookie()) {
      const [name = "", value = ""] = cookie.split(/[=;]/);
      cookies.set(name, value);
    }
    const text = await response.text();
    if (response.status >= 400) throw new Error(`${path}: ${response.status} ${text}`);
    return { text, location: response.headers.get("location") ?? "" };
  }

  const { client_id, client_secret } = app;
  const request = { client_id, redirect_uri: redirectUri(url), state: login, scope: scopes.join(" ") };
  await visit("/user/login", { user_name: login, password });
  await visit(`/login/oauth/authorize?${new URLSearchParams({ ...request, response_type: "code" })}`);
  const { location } = await visit("/login/oauth/grant", { ...request, granted: "true" });
  const code = new URL(location).searchParams.get("code") ?? "";
  const exchange = { ...request, client_secret, code, grant_type: "authorization_code" };
  return JSON.parse((await visit("/login/oauth/access_token", exchange)).text).access_token as string;
}
