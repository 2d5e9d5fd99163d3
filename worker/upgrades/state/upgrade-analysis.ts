import type { ChangedFile } from "../../core/changed-file.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { DAY } from "../../core/time.ts";
import { Cache } from "../../durable/cache.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Pull, PullModule } from "../../durable/pull-request/pull.ts";
import type { Cell } from "../../durable/store.ts";
import { readCommitTime } from "../../github/branches.ts";
import { type Comparison, compare, readTreeEntries } from "../../github/changed-files.ts";
import { listTree, readText, readTexts } from "../../github/contents.ts";
import { isWorthReading, rangeOf } from "../../merge/index.ts";
import { authorRefusals, UPGRADE_CAPS } from "../rules/eligibility.ts";
import { isDependencyFile, judgeUpgrade, serves, type Upgrade, type UpgradeFile } from "../rules/index.ts";

/** Parsing takes many times a file's size in memory, and each is read at both ends. */
const MAX_MEGABYTES = 4;
/** They are read in one query. */
const MAX_UNCHANGED_MANIFESTS = 300;
/** Part of each cache key. Raise it when the rules get stricter, so that no earlier verdict outlives a deploy. */
const RULES_VERSION = 2;

export interface Analysis extends Upgrade {
  files: ChangedFile[];
  /** When the head was pushed, at the earliest. We may have first seen it days later. */
  committedAt: number;
}

/** What a bot's pull request does to the manifests. It is worked out when the head arrives, so no caller waits for it. */
export class UpgradeAnalysis implements PullModule {
  readonly #pull: Pull;
  readonly #analyses: Cache<Omit<Analysis, "files">>;
  readonly #prepared: Cell<{ headSha?: string; due?: boolean }>;

  constructor(pull: Pull) {
    const { store, scheduler } = pull.objectContext;
    this.#pull = pull;
    this.#analyses = new Cache(store, "upgrade", { life: () => DAY, size: 1 });
    this.#prepared = store.cell("upgrade-prepared", {});

    scheduler.add({
      name: "prepare upgrade",
      dueAt: () => (this.#prepared.get().due ? 0 : undefined),
      run: async () => {
        // This only saves a caller's time, so it is tried once.
        this.#prepared.set({ ...this.#prepared.get(), due: false });
        await this.of(pull.evaluation().pull);
      },
    });
    pull.join(this);
  }

  reconcile({ pull }: Evaluation): undefined {
    const isCandidate = pull.state === "open" && authorRefusals(pull).length === 0;

    if (isCandidate && this.#prepared.get().headSha !== pull.headSha)
      this.#prepared.set({ headSha: pull.headSha, due: true });
  }

  async of(snapshot: Snapshot): Promise<Analysis> {
    if (!isWorthReading(snapshot)) return tooLarge([], "it is too large to check");

    const { repo, headSha } = snapshot;
    const github = githubAsApp(this.#pull.env, repo);
    const comparison = await compare(github, rangeOf(snapshot));
    const { files, mergeBase } = comparison;
    if (files.length > UPGRADE_CAPS.maxFiles)
      return tooLarge(files, `it changes more than ${UPGRADE_CAPS.maxFiles} files`);

    const upgrade = await this.#analyses.get(`${RULES_VERSION} ${mergeBase} ${headSha}`, async () => {
      const [{ changes, reasons }, committedAt] = await Promise.all([
        this.#judge(snapshot, comparison),
        readCommitTime(github, repo, headSha),
      ]);
      return { changes, reasons, committedAt };
    });
    return { ...upgrade, files };
  }

  async #judge(snapshot: Snapshot, comparison: Comparison): Promise<Upgrade> {
    const { repo, headSha } = snapshot;
    const github = githubAsApp(this.#pull.env, repo);
    const entries = await readTreeEntries(github, rangeOf(snapshot), comparison);

    if (isTooLarge(entries.filter(({ path }) => isDependencyFile(path))))
      return tooLarge([], `its manifests and lockfiles are over ${MAX_MEGABYTES} MB`);

    const reading = entries.map(async (file): Promise<UpgradeFile> => {
      if (!isDependencyFile(file.path)) return file;

      const [before, after] = await Promise.all(
        [comparison.mergeBase, headSha].map((sha) => readText(github, repo, sha, file.path)),
      );
      return { ...file, before, after };
    });
    const files = await Promise.all(reading);

    const judged = judgeUpgrade(files);
    const isDecided = judged.reasons.length > 0 || judged.undecided.length === 0;
    return isDecided ? judged : this.#judgeWithManifests(snapshot, files, judged.undecided);
  }

  async #judgeWithManifests({ repo, headSha }: Snapshot, files: UpgradeFile[], lockfiles: string[]): Promise<Upgrade> {
    const github = githubAsApp(this.#pull.env, repo);
    const isWanted = (path: string): boolean =>
      lockfiles.some((lockfile) => serves(lockfile, path)) && !files.some((file) => file.path === path);

    const manifests = (await listTree(github, repo, headSha))?.filter(({ path }) => isWanted(path));
    if (!manifests || manifests.length > MAX_UNCHANGED_MANIFESTS || isTooLarge(manifests))
      return tooLarge(
        [],
        "its lockfile takes a step that may break, and there are too many manifests to check it against",
      );

    const paths = manifests.map(({ path }) => path);
    return judgeUpgrade(files, await readTexts(github, repo, headSha, paths));
  }
}

function isTooLarge(files: { size: number }[]): boolean {
  return files.reduce((sum, { size }) => sum + size, 0) > MAX_MEGABYTES * 2 ** 20;
}

function tooLarge(files: ChangedFile[], detail: string): Analysis {
  return { files, committedAt: 0, changes: [], reasons: [{ code: "too-large", detail }] };
}
