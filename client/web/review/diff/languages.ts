import type { LanguageFn } from "lowlight";

interface Language {
  /** Extensions, or whole names for files that have none. */
  endings: string;
  load(): Promise<{ default: LanguageFn }>;
}

/** Each is a chunk of its own, fetched when a file in it first comes on screen. */
const languages: Language[] = [
  { endings: "sh bash zsh", load: () => import("highlight.js/lib/languages/bash") },
  { endings: "c h", load: () => import("highlight.js/lib/languages/c") },
  { endings: "cc cpp cxx hh hpp hxx", load: () => import("highlight.js/lib/languages/cpp") },
  { endings: "cs", load: () => import("highlight.js/lib/languages/csharp") },
  { endings: "css", load: () => import("highlight.js/lib/languages/css") },
  { endings: "dart", load: () => import("highlight.js/lib/languages/dart") },
  { endings: "dockerfile", load: () => import("highlight.js/lib/languages/dockerfile") },
  { endings: "ex exs", load: () => import("highlight.js/lib/languages/elixir") },
  { endings: "go", load: () => import("highlight.js/lib/languages/go") },
  { endings: "graphql gql", load: () => import("highlight.js/lib/languages/graphql") },
  { endings: "hs", load: () => import("highlight.js/lib/languages/haskell") },
  { endings: "ini toml cfg", load: () => import("highlight.js/lib/languages/ini") },
  { endings: "java", load: () => import("highlight.js/lib/languages/java") },
  { endings: "js jsx mjs cjs", load: () => import("highlight.js/lib/languages/javascript") },
  { endings: "json jsonc", load: () => import("highlight.js/lib/languages/json") },
  { endings: "kt kts", load: () => import("highlight.js/lib/languages/kotlin") },
  { endings: "lua", load: () => import("highlight.js/lib/languages/lua") },
  { endings: "makefile mk", load: () => import("highlight.js/lib/languages/makefile") },
  { endings: "md mdx", load: () => import("highlight.js/lib/languages/markdown") },
  { endings: "php", load: () => import("highlight.js/lib/languages/php") },
  { endings: "proto", load: () => import("highlight.js/lib/languages/protobuf") },
  { endings: "py pyi", load: () => import("highlight.js/lib/languages/python") },
  { endings: "rb gemfile", load: () => import("highlight.js/lib/languages/ruby") },
  { endings: "rs", load: () => import("highlight.js/lib/languages/rust") },
  { endings: "scala sbt", load: () => import("highlight.js/lib/languages/scala") },
  { endings: "scss", load: () => import("highlight.js/lib/languages/scss") },
  { endings: "sql", load: () => import("highlight.js/lib/languages/sql") },
  { endings: "swift", load: () => import("highlight.js/lib/languages/swift") },
  { endings: "ts tsx mts cts", load: () => import("highlight.js/lib/languages/typescript") },
  { endings: "html xml svg vue svelte", load: () => import("highlight.js/lib/languages/xml") },
  { endings: "yml yaml", load: () => import("highlight.js/lib/languages/yaml") },
];

export function languageOf(path: string): Language | undefined {
  const ending = path.toLowerCase().split(/[./]/).at(-1) ?? "";

  return languages.find(({ endings }) => endings.split(" ").includes(ending));
}
