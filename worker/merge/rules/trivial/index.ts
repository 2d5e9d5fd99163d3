export { guardedPaths } from "./guarded.ts";
export { isUncounted, nonTrivial } from "./non-trivial.ts";
export { type SizeLimits, sizeRefusals } from "./size.ts";
