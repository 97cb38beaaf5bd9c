/** What each folder of src may import, besides itself. */
const MAY_IMPORT = {
  domain: [],
  ports: ["domain"],
  pipeline: ["domain", "ports"],
  http: ["domain", "ports"],
  forge: ["domain", "ports", "http"],
  "forge/local": ["domain", "ports", "forge", "store", "process", "git"],
  agents: ["domain", "ports", "process", "sandbox", "network", "http"],
  workspace: ["domain", "ports", "process", "sandbox", "network", "git"],
  git: ["domain", "ports", "process"],
  sandbox: ["domain", "ports", "process", "network", "git"],
  network: ["domain", "process", "http"],
  process: ["domain"],
  store: ["domain", "ports"],
  scheduler: ["domain", "ports"],
  config: ["domain"],
  app: [
    "domain",
    "ports",
    "pipeline",
    "http",
    "forge",
    "agents",
    "workspace",
    "git",
    "process",
    "sandbox",
    "network",
    "store",
    "scheduler",
    "config",
  ],
  demo: ["domain", "app", "git"],
  server: ["domain", "ports", "app"],
  cli: ["domain", "ports", "config", "app", "demo", "server"],
};

const folders = Object.keys(MAY_IMPORT);
const within = (names) => names.map((name) => `^src/${name}/`);

const layers = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const withOwnRule = folders.filter((other) => other.startsWith(`${folder}/`));
  return {
    name: `layer-${folder}`,
    severity: "error",
    from: { path: `^src/${folder}/`, ...(withOwnRule.length > 0 && { pathNot: within(withOwnRule) }) },
    to: { path: "^src/", pathNot: within([folder, ...allowed]) },
  };
});

module.exports = {
  forbidden: [
    ...layers,
    { name: "folder-has-a-layer", severity: "error", from: { path: "^src/", pathNot: within(folders) }, to: {} },
    { name: "no-cycles", comment: "Types count too.", severity: "error", from: {}, to: { circular: true } },
    {
      name: "stages-use-only-step",
      comment: "A stage gets all that it needs from Step.",
      severity: "error",
      from: { path: "^src/pipeline/(stages|prompts)/" },
      to: {
        path: "^src/pipeline/",
        pathNot: ["^src/pipeline/(stages|prompts)/", "^src/pipeline/(step/step|digest).ts$"],
      },
    },
    {
      name: "domain-does-no-io",
      severity: "error",
      from: { path: "^src/domain/" },
      to: { pathNot: ["^src/domain/", "node_modules/(zod|yaml|picomatch|@types/picomatch)/", "^path$"] },
    },
    {
      name: "web-imports-app-as-types",
      comment: "The page runs in a browser, so of src it may run only the pure rules.",
      severity: "error",
      from: { path: "^web/" },
      to: { path: "^src/", pathNot: "^src/domain/", dependencyTypesNot: ["type-only"] },
    },
    { name: "src-needs-no-web", severity: "error", from: { path: "^src/" }, to: { path: "^web/" } },
    { name: "no-dev-dependencies", severity: "error", from: { path: "^src/" }, to: { dependencyTypes: ["npm-dev"] } },
    { name: "resolvable", severity: "error", from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
