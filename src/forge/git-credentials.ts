/**
 * The environment that authenticates git to the server of the repository at `url`, where its submodules may be too, and
 * to no other. The token is thus in no URL, config file or argument, and no credential helper is asked for another or
 * told of this one.
 */
export function gitEnvironment(url: string, user: string, token: string): Record<string, string> {
  const header = `http.${new URL("..", url).href}.extraHeader`;
  const settings = [
    ["credential.helper", ""],
    // An empty value drops the headers that the user's own configuration may set.
    [header, ""],
    [header, `Authorization: Basic ${Buffer.from(`${user}:${token}`).toString("base64")}`],
  ];
  return {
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
