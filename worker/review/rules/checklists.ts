import api from "../../../skills/checklists/api.md";
import architecture from "../../../skills/checklists/architecture.md";
import cryptography from "../../../skills/checklists/cryptography.md";
import did from "../../../skills/checklists/did.md";
import documentation from "../../../skills/checklists/documentation.md";
import cCpp from "../../../skills/checklists/languages/c-cpp.md";
import go from "../../../skills/checklists/languages/go.md";
import haskell from "../../../skills/checklists/languages/haskell.md";
import java from "../../../skills/checklists/languages/java.md";
import javascript from "../../../skills/checklists/languages/javascript.md";
import kotlin from "../../../skills/checklists/languages/kotlin.md";
import python from "../../../skills/checklists/languages/python.md";
import rust from "../../../skills/checklists/languages/rust.md";
import scala from "../../../skills/checklists/languages/scala.md";
import solidity from "../../../skills/checklists/languages/solidity.md";
import swift from "../../../skills/checklists/languages/swift.md";
import typescript from "../../../skills/checklists/languages/typescript.md";
import oid4vc from "../../../skills/checklists/oid4vc.md";
import performance from "../../../skills/checklists/performance.md";
import reactNative from "../../../skills/checklists/react-native.md";
import review from "../../../skills/checklists/review.md";
import secondOpinion from "../../../skills/checklists/second-opinion.md";
import security from "../../../skills/checklists/security.md";
import testing from "../../../skills/checklists/testing.md";
import upgrade from "../../../skills/checklists/upgrade.md";

const subjects = {
  security,
  architecture,
  performance,
  testing,
  api,
  documentation,
  cryptography,
  "react-native": reactNative,
  did,
  oid4vc,
};

const languages = {
  typescript: { text: typescript, extensions: ["ts", "tsx", "mts", "cts"] },
  javascript: { text: javascript, extensions: ["js", "jsx", "mjs", "cjs"] },
  python: { text: python, extensions: ["py", "pyi"] },
  go: { text: go, extensions: ["go"] },
  rust: { text: rust, extensions: ["rs"] },
  java: { text: java, extensions: ["java"] },
  kotlin: { text: kotlin, extensions: ["kt", "kts"] },
  swift: { text: swift, extensions: ["swift"] },
  scala: { text: scala, extensions: ["scala", "sc", "sbt"] },
  haskell: { text: haskell, extensions: ["hs", "lhs"] },
  "c-cpp": { text: cCpp, extensions: ["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"] },
  solidity: { text: solidity, extensions: ["sol"] },
};

/** Every bundled checklist, by name. */
export const checklists: ReadonlyMap<string, string> = new Map([
  ...Object.entries({ review, "second-opinion": secondOpinion, upgrade, ...subjects }),
  ...Object.entries(languages).map(([name, { text }]) => [name, text] as const),
]);

/** The subjects that a review can be asked to cover. */
export const skillNames: readonly string[] = Object.keys(subjects);

/** The names of the language checklists that fit these files, the one with most files first. */
export function languagesOf(paths: readonly string[]): string[] {
  const extensions = paths.map((path) => /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");

  return Object.entries(languages)
    .map(([name, language]) => ({
      name,
      files: extensions.filter((extension) => language.extensions.includes(extension)).length,
    }))
    .filter(({ files }) => files > 0)
    .sort((left, right) => right.files - left.files)
    .map(({ name }) => name);
}
