const EXTENSIONS = {
  typescript: ["ts", "tsx", "mts", "cts"],
  javascript: ["js", "jsx", "mjs", "cjs"],
  python: ["py", "pyi"],
  go: ["go"],
  rust: ["rs"],
  java: ["java"],
  kotlin: ["kt", "kts"],
  swift: ["swift"],
  scala: ["scala", "sc", "sbt"],
  haskell: ["hs", "lhs"],
  "c-cpp": ["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"],
  solidity: ["sol"],
};

/** The names of the language checklists that fit these files, the one with most files first. */
export function languagesOf(paths: readonly string[]): string[] {
  const extensions = paths.map((path) => /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");

  return Object.entries(EXTENSIONS)
    .map(([name, own]) => ({ name, files: extensions.filter((extension) => own.includes(extension)).length }))
    .filter(({ files }) => files > 0)
    .sort((left, right) => right.files - left.files)
    .map(({ name }) => name);
}
