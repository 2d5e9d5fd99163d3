import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import { isProblem, wasTurnedDown } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { randomId, sha256 } from "../../core/secrets.ts";
import { DAY, HOUR, MINUTE } from "../../core/time.ts";
import type { AccountContext, IssueWrite } from "../../durable/account/schema.ts";
import { githubAs } from "../../durable/env.ts";
import { lookForWrite, unconfirmed } from "../../durable/lost-answer.ts";
import type { GitHub } from "../../github/client.ts";
import { postComment } from "../../github/comments.ts";
import { withWriteId } from "../../github/entries.ts";
import {
  createIssue,
  findComment,
  findIssue,
  type IssueRef,
  type Lookup,
  type NewIssue,
  type WriteKey,
} from "../../github/issues.ts";

const CLOCK_SKEW = 5 * MINUTE;

type Made = NonNullable<IssueWrite["made"]>;

interface Write {
  agent: Agent;
  place: { repo: RepoRef; number?: number };
  content: unknown;
  send(github: GitHub, writeId: string): Promise<Made>;
  find(github: GitHub, trace: WriteKey): Promise<Lookup<Made>>;
}

interface Written extends Made {
  /** Whether an earlier call had already made it. */
  repeated: boolean;
}

/** For so long, the same content from the same agent is a retry. */
function lapsesAt({ at, made }: IssueWrite): number {
  return at + (made ? HOUR : DAY);
}

/** Makes issues and their comments exactly once. An issue has no object of its own, so its writer's keeps the record. */
export class IssueWrites extends RpcTarget {
  readonly #context: AccountContext;
  readonly #underWay = new Map<string, Promise<Written>>();

  constructor(context: AccountContext) {
    super();
    this.#context = context;

    context.scheduler.addExpiry("prune issue writes", context.state.issueWrites, lapsesAt);
  }

  create(agent: Agent, repo: RepoRef, issue: NewIssue): Promise<Written> {
    return this.#once({
      agent,
      place: { repo },
      content: [issue.title, issue.body],
      send: (github, writeId) => createIssue(github, repo, issue, writeId),
      find: (github, trace) => findIssue(github, repo, trace),
    });
  }

  comment(agent: Agent, ref: IssueRef, body: string): Promise<Written> {
    return this.#once({
      agent,
      place: ref,
      content: body,
      send: async (github, writeId) => ({ url: (await postComment(github, ref, withWriteId(body, writeId))).url }),
      find: (github, trace) => findComment(github, ref, trace),
    });
  }

  async #once(write: Write): Promise<Written> {
    const { agent, place, content } = write;
    const key = await sha256(JSON.stringify([agent.name, place.repo.id, place.number, content]));

    const underWay = this.#underWay.get(key);
    if (underWay) return { ...(await underWay), repeated: true };

    const writing = this.#write(key, write).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, writing);
    return writing;
  }

  async #write(key: string, write: Write): Promise<Written> {
    const earlier = this.#context.state.issueWrites.get(key);
    const attempt = earlier ?? { writeId: randomId(), at: Date.now() };
    this.#context.state.issueWrites.set(key, attempt);
    this.#context.scheduler.arm();

    const found = earlier && (earlier.made ?? (await this.#lookFor(write, earlier)));
    const made = found ?? (await this.#send(key, write, attempt));

    this.#context.state.issueWrites.set(key, { ...attempt, at: Date.now(), made });
    return { ...made, repeated: found !== undefined };
  }

  async #send(key: string, write: Write, attempt: IssueWrite): Promise<Made> {
    try {
      return await write.send(githubAs(this.#context.env, write.agent), attempt.writeId);
    } catch (error) {
      if (wasTurnedDown(error)) this.#context.state.issueWrites.delete(key);
      if (!isProblem(error, "outage")) throw error;

      const found = await this.#lookFor(write, attempt);
      if (found) return found;
      throw unconfirmed();
    }
  }

  #lookFor({ agent, find }: Write, { writeId, at }: IssueWrite): Promise<Made | undefined> {
    const github = githubAs(this.#context.env, agent);

    return lookForWrite(async () => {
      const { found, truncated } = await find(github, { author: agent, writeId, since: at - CLOCK_SKEW });
      if (!found && truncated) throw unconfirmed();
      return found;
    });
  }
}
