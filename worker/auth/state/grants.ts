import { RpcTarget } from "cloudflare:workers";
import { seal, sha256, unseal } from "../../core/secrets.ts";
import { MINUTE } from "../../core/time.ts";
import type { Services } from "../../durable/account/services.ts";
import { Lock } from "../../durable/lock.ts";
import type { TokenReference } from "../agent-tokens.ts";
import { answerOAuth } from "../oauth-server.ts";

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
 * refresh would end the token that the one before it gave out, so they run one at a time and all get the first one's answer.
 */
export class Grants extends RpcTarget {
  readonly #services: Services;
  readonly #lock = new Lock();

  constructor(services: Services) {
    super();
    this.#services = services;

    services.scheduler.addExpiry("forget token answers", services.state.tokenAnswers, ({ until }) => until);
  }

  refresh(url: string, request: Message): Promise<Answer> {
    return this.#lock.run(async () => {
      const { env, state, scheduler } = this.#services;
      const key = await keyOf(request);
      const held = state.tokenAnswers.get(key);
      const replay = held && Date.now() < held.until && (await unseal(env, PURPOSE, held.sealed));
      if (replay) return JSON.parse(replay);

      const answer = await this.#ask(url, request);
      if (answer.status === 200) {
        const sealed = await seal(env, PURPOSE, JSON.stringify(answer));
        state.tokenAnswers.set(key, { sealed, until: Date.now() + REPLAYED_FOR });
        scheduler.arm();
      }
      return answer;
    });
  }

  /** A host that gives up its grant gives up its agent too. `reference` is that of the grant which the request names. */
  revoke(url: string, request: Message, reference: TokenReference): Promise<Answer> {
    const revokeAgent = (): void => {
      const holder = this.#services.agents.withToken(reference.tokenHash);
      if (holder) this.#services.agents.revoke(holder.agent.name);
    };

    return this.#lock.run(() => this.#ask(url, request, revokeAgent));
  }

  async #ask(url: string, message: Message, onGrantEnded?: () => void): Promise<Answer> {
    const response = await answerOAuth(
      this.#services.env,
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
