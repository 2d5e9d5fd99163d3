export interface Dependency {
  name: string;
  /** The version or range, as written. */
  range: string;
  /** The rest of the declaration: registry, alias, features, markers. */
  source: string;
  /** Listed only because another dependency needs it, as a lockfile would list it. */
  indirect?: boolean;
}

/** One statement of a manifest. `text` is all of it but the dependency, and `label` tells a person where it is. */
export interface Statement {
  label: string;
  text: string;
  dependency?: Dependency;
}

/** A place from which a lockfile installs something. `source` stays the same from one version to the next. */
export interface Locked {
  name: string;
  version?: string;
  source: string;
  /** The packages that this entry shows the project itself to ask for, in any of its manifests. */
  declares?: string[];
  /** Set where the project may ask for more than `declares` shows. */
  partial?: true;
  /** Names one use of the package, such as a workspace's, and stays the same when its version moves. */
  use?: string;
}

export interface Version {
  /** Major, minor, patch and so on. */
  release: readonly number[];
  epoch: number;
  prerelease: boolean;
  /** Picks another build of the same release, as Python's `+cpu` and `+cu121` do. */
  variant?: string;
}

export interface Versioning {
  parse(text: string): Version | undefined;
  /** Orders two versions that `parse` accepts. */
  compare(left: string, right: string): number;
}

/** `read` throws on whatever it does not understand. */
export interface Format<Item> {
  path: RegExp;
  read(text: string): Item[];
}

export interface Ecosystem {
  /** As GitHub's security alerts spell it. */
  name: string;
  versioning: Versioning;
  /** One spelling for all the names that mean the same package. */
  canonical(name: string): string;
  manifests: readonly Format<Statement>[];
  lockfiles: readonly Format<Locked>[];
}

export interface Change {
  ecosystem: string;
  name: string;
  /** Versions or ranges, as written. `from` is empty for a package that is new to a lockfile. */
  from: string;
  to: string;
  /** Every version of the package that the changed lockfiles hold at head. */
  locked?: string[];
  /** The package moves only because another does. */
  indirect?: true;
}
