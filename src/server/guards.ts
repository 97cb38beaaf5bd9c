import { createHash, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";

const COOKIE_SECONDS = 30 * 86_400;
const NO_TOKEN = "Open the link that `hydraflow run` printed, or send the dashboard token as `Authorization: Bearer`.";
const OLD_LINK = "This link's token is not valid. Open the link that `hydraflow run` printed at its latest start.";

export function securityHeaders(): MiddlewareHandler {
  return secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'self'"],
      baseUri: ["'none'"],
      objectSrc: ["'none'"],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
    },
    referrerPolicy: "no-referrer",
    xFrameOptions: "DENY",
    // HSTS is up to the proxy that terminates TLS.
    strictTransportSecurity: false,
  });
}

/** Exchanges the token in a link for a cookie, and redirects to remove it from the URL. */
export function signInByLink(token: string): MiddlewareHandler {
  return async (context, next) => {
    const given = context.req.query("token");
    if (given === undefined) return next();
    context.header("Cache-Control", "no-store");
    // A query string reads "+" as a space, and tokens in Base64 get pasted as they are.
    if (!matches(given, token) && !matches(given.replaceAll(" ", "+"), token)) return context.text(OLD_LINK, 401);
    const secure = context.req.header("X-Forwarded-Proto") === "https";
    const options = { httpOnly: true, sameSite: "Strict", maxAge: COOKIE_SECONDS, secure } as const;
    setCookie(context, cookieName(context), token, options);
    return context.redirect("/");
  };
}

export function requireToken(token: string): MiddlewareHandler {
  return async (context, next) => {
    context.header("Cache-Control", "no-store");
    const bearer = /^Bearer +(.+)$/i.exec(context.req.header("Authorization") ?? "")?.[1];
    const byBearer = matches(bearer, token);
    if (!byBearer && !matches(getCookie(context, cookieName(context)), token)) {
      context.header("WWW-Authenticate", "Bearer");
      throw new HTTPException(401, { message: NO_TOKEN });
    }
    // SameSite is not enough: a page on any other port of this host counts as the same site.
    const origin = context.req.header("Origin");
    const mayWrite = origin === undefined ? byBearer : isOwnOrigin(origin, context);
    if (!mayWrite && !["GET", "HEAD"].includes(context.req.method)) {
      throw new HTTPException(403, {
        message: "Writes must come from the dashboard. A proxy must keep the Host header.",
      });
    }
    await next();
  };
}

/** Ignores the scheme, since a proxy may have terminated TLS. */
function isOwnOrigin(origin: string, context: Context): boolean {
  return URL.canParse(origin) && new URL(origin).host === new URL(context.req.url).host;
}

/** Browsers share cookies between ports, so two dashboards on one machine would sign each other out. */
function cookieName(context: Context): string {
  return `hydraflow_${new URL(context.req.url).port || "default"}`;
}

/** Compares digests in constant time, so that timing reveals nothing about the token, not even its length. */
function matches(given: string | undefined, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return given !== undefined && timingSafeEqual(digest(given), digest(token));
}
