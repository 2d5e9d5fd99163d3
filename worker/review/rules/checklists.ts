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
  typescript,
  javascript,
  python,
  go,
  rust,
  java,
  kotlin,
  swift,
  scala,
  haskell,
  "c-cpp": cCpp,
  solidity,
};

/** Every bundled checklist, by name. */
export const checklists: ReadonlyMap<string, string> = new Map(
  Object.entries({ review, "second-opinion": secondOpinion, ...subjects, ...languages }),
);

/** The subjects that a review can be asked to cover. */
export const skillNames: readonly string[] = Object.keys(subjects);
