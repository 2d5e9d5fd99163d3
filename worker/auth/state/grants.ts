import { RpcTarget } from "cloudflare:workers";
import { seal, sha256, unseal } from "../../core/secrets.ts";
import { earliest, MINUTE } from "../../core/time.ts";
import type { ObjectContext } from "../../durable/base-object.ts";
import { Lock } from "../../durable/lock.ts";
import type { Collection } from "../../durable/store.ts";
import type { TokenReference } from "../agent-tokens.ts";
import { answerOAuth } from "../oauth-server.ts";
import type { Agents } from "./agents.ts";

const PURPOSE = "token answer";
const REPLAYED_FOR = MINUTE;

/** A request to the token endpoint, or its answer, as plain data. */
interface Message {
  headers: Record<string, string>;
  body: string;
}

export interface Answer extends Message {
  status: number;
}

/**
 * The token endpoint for this user's OAuth grants. Several agents often share a grant and refresh it at once. Each
 * refresh would end the token that the one before it gave out, so they take turns and all get the first one's answer.
 */
export class Grants extends RpcTarget {
  readonly #objectContext: ObjectContext;
  readonly #agents: Agents;
  readonly #lock = new Lock();
  readonly #answers: Collection<{ sealed: string; until: number }>;

  constructor(objectContext: ObjectContext, agents: Agents) {
    super();
    this.#objectContext = objectContext;
    this.#agents = agents;
    this.#answers = objectContext.store.collection("token-answers");

    objectContext.scheduler.add({
      name: "forget token answers",
      dueAt: () => earliest([...this.#answers.all().values()].map(({ until }) => until)),
      run: async () => {
        for (const [key, { until }] of this.#answers.all()) if (until <= Date.now()) this.#answers.delete(key);
      },
    });
  }

  refresh(url: string, request: Message): Promise<Answer> {
    return this.#lock.run(async () => {
      const { env, scheduler } = this.#objectContext;
      const key = await keyOf(request);
      const held = this.#answers.get(key);
      const replay = held && Date.now() < held.until && (await unseal(env, PURPOSE, held.sealed));
      if (replay) return JSON.parse(replay);

      const answer = await this.#ask(url, request);
      if (answer.status === 200) {
        this.#answers.set(key, {
          sealed: await seal(env, PURPOSE, JSON.stringify(answer)),
          until: Date.now() + REPLAYED_FOR,
        });
        scheduler.arm();
      }
      return answer;
    });
  }

  /** A host that gives up its grant gives up its agent too. `pass` is that of the grant which the request names. */
  revoke(url: string, request: Message, pass: TokenReference): Promise<Answer> {
    const revokeAgent = (): void => {
      const holder = this.#agents.withToken(pass.tokenHash);
      if (holder) this.#agents.revoke(holder.agent.name);
    };

    return this.#lock.run(() => this.#ask(url, request, revokeAgent));
  }

  async #ask(url: string, message: Message, onGrantEnded?: () => void): Promise<Answer> {
    const response = await answerOAuth(
      this.#objectContext.env,
      new Request(url, { method: "POST", ...message }),
      onGrantEnded,
    );

    return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
  }
}

/** Only the same client, showing the same secrets, is given the same answer. */
function keyOf({ headers, body }: Message): Promise<string> {
  const form = new URLSearchParams(body);
  form.sort();

  return sha256(`${headers.authorization} ${form}`);
}
