import { expect } from "vitest";
import { graphql, ok, type Reply, webhooks } from "./stage.ts";

type Files = Record<string, string | null>;

let repos = 0;

/** A private repository of one test's own, where bob and carol can push. */
export class Scene {
  readonly name = `repo-${++repos}`;
  readonly fullName = `acme/${this.name}`;
  readonly api = `/repos/${this.fullName}`;

  static async create(files?: Files): Promise<Scene> {
    const scene = new Scene();
    await ok("alice", "POST /orgs/acme/repos", { name: scene.name, private: true, auto_init: true });
    for (const login of ["bob", "carol"]) await ok("alice", `PUT ${scene.api}/collaborators/${login}`);
    if (files) await scene.commit("main", files);
    await webhooks();
    return scene;
  }

  async tip(branch: string): Promise<string> {
    return (await ok("alice", `GET ${this.api}/git/ref/heads/${branch}`)).object.sha;
  }

  async branch(name: string): Promise<void> {
    await ok("alice", `POST ${this.api}/git/refs`, { ref: `refs/heads/${name}`, sha: await this.tip("main") });
  }

  async commit(branch: string, files: Files): Promise<string> {
    const parent = await this.tip(branch);
    const entries = Object.entries(files).map(([path, content]) =>
      content === null ? { path, sha: null } : { path, content },
    );
    const tree = await ok("alice", `POST ${this.api}/git/trees`, { base_tree: parent, tree: entries });
    const { sha } = await ok("alice", `POST ${this.api}/git/commits`, {
      message: "Change",
      tree: tree.sha,
      parents: [parent],
    });
    await ok("alice", `PATCH ${this.api}/git/refs/heads/${branch}`, { sha });
    return sha;
  }

  /** Opens alice's pull request, and returns its head. */
  async propose(branch = "topic", files: Files = { [`${branch}.txt`]: "one\ntwo\n" }): Promise<string> {
    await this.branch(branch);
    const sha = await this.commit(branch, files);
    await ok("alice", `POST ${this.api}/pulls`, { title: "A change", head: branch, base: "main" });
    await webhooks();
    return sha;
  }

  async pull(fields: string, number = 1, who = "alice"): Promise<Reply["body"]> {
    const { data, errors } = await graphql(
      who,
      `{ repository(owner: "acme", name: "${this.name}") { pullRequest(number: ${number}) { ${fields} } } }`,
    );
    expect(errors).toBeUndefined();
    return data.repository.pullRequest;
  }

  async mergeState(number = 1): Promise<string> {
    await this.pull("mergeable", number);
    await webhooks();
    return (await this.pull("mergeStateStatus", number)).mergeStateStatus;
  }

  check(sha: string, name: string, conclusion?: string): Promise<Reply["body"]> {
    return ok("ci[bot]", `POST ${this.api}/check-runs`, { name, head_sha: sha, conclusion });
  }

  ruleset(rules: object[], more?: object): Promise<Reply["body"]> {
    const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
    return ok("alice", `POST ${this.api}/rulesets`, {
      name: "main",
      enforcement: "active",
      conditions,
      rules,
      ...more,
    });
  }
}

export const requiredCheck = (context: string, isStrict = false): object => ({
  type: "required_status_checks",
  parameters: { strict_required_status_checks_policy: isStrict, required_status_checks: [{ context }] },
});

export const rollup = (fields: string): string =>
  `commits(last: 1) { nodes { commit { statusCheckRollup { ${fields} } } } }`;
