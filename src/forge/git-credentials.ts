import { type Environment, proxyVariablesFor } from "../http/proxy.ts";

/**
 * Environment variables that give git the token for the server of `url` only, which covers submodules on that server.
 * They keep the token out of URLs, config files and arguments, and turn credential helpers off. Proxies are taken from `env`.
 */
export function gitEnvironment(
  url: string,
  user: string,
  token: string,
  env: Environment = {},
): Record<string, string> {
  const header = `http.${new URL("..", url).href}.extraHeader`;
  const settings = [
    ["credential.helper", ""],
    // An empty value drops the headers that the user's own configuration may set.
    [header, ""],
    [header, `Authorization: Basic ${Buffer.from(`${user}:${token}`).toString("base64")}`],
  ];
  return {
    ...proxyVariablesFor(url, env),
    GIT_TERMINAL_PROMPT: "0",
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  };
}
