import type { Adapter } from "../adapters/adapter.ts";
import { openBrowser } from "./browser.ts";
import { localDiff } from "./diff.ts";
import { localFiles } from "./files.ts";

export const humanAdapters: Adapter[] = [openBrowser, localDiff, localFiles];
