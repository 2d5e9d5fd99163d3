import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { currentRepo, repoOf } from "../../local/adapters/target.ts";
import { type CallOptions, Connection, type Input, type Tool } from "../../local/connection.ts";
import { messageOf } from "../../local/errors.ts";
import { type Link, readInbox } from "../../local/inbox.ts";
import type { Settings } from "../../local/settings.ts";
import { statePath } from "../../local/state.ts";
import { DUTY } from "../../local/subjects.ts";
import { Toolbox } from "../../local/toolbox.ts";
import { HOST_FOLDER, trustsProject } from "../host.ts";
import { lastBookmark, saveBookmark } from "../inbox/bookmark.ts";
import { Owners } from "../inbox/owners.ts";
import { Subscription } from "../inbox/subscription.ts";
import type { Surface } from "../surface.ts";
import { Approvals } from "./approvals.ts";
import { guardedOperation } from "./operations.ts";

/** One conversation's line to one server: calls go out through it, and events come in. */
export class Line {
  readonly toolbox: Toolbox;
  readonly subscription: Subscription;
  /** The state of the event socket; undefined before the first attempt has ended. */
  link: Link | undefined;

  readonly #surface: Surface;
  readonly #ctx: ExtensionContext;
  readonly #owners: Owners;
  readonly #approvals: Approvals;
  readonly #lifetime = new AbortController();
  #listening = new AbortController();
  #offered = false;

  constructor(settings: Settings, surface: Surface, ctx: ExtensionContext) {
    const { pi } = surface;
    this.#surface = surface;
    this.#ctx = ctx;
    this.#approvals = new Approvals(settings.url);

    const host = { cwd: ctx.cwd, folder: HOST_FOLDER, trusts: (root: string) => trustsProject(pi, ctx, root) };
    this.toolbox = new Toolbox(new Connection(settings), host);

    const inbox = `${settings.url} ${settings.agent}`;
    const bookmark = lastBookmark(ctx.sessionManager.getEntries(), inbox, ctx.sessionManager.getSessionId());
    this.#owners = new Owners(statePath(settings, "pi"));
    this.subscription = new Subscription(bookmark, this.#owners, (changed) => saveBookmark(pi, changed));
  }

  get closed(): AbortSignal {
    return this.#lifetime.signal;
  }

  /** Resolves once the tools are there, or have failed to come. They are asked for again when the socket opens. */
  async open(): Promise<void> {
    this.#showSubjects();
    await this.#offerTools();
    if (this.closed.aborted) return;

    this.#listen();
    this.#owners.prune();
  }

  close(): void {
    this.#lifetime.abort();
    this.#listening.abort();

    if (this.#ctx.sessionManager.getSessionFile()) this.subscription.suspend();
    else this.subscription.abandon();
  }

  /** For when the server has just answered: the socket need not sit out its back-off. */
  async revive(): Promise<void> {
    await this.#offerTools();
    if (!this.closed.aborted && !this.link?.connected) this.#listen();
  }

  async setDuty(on: boolean): Promise<void> {
    const { subscription } = this;

    if (!on) subscription.drop((subject) => subject === DUTY);
    else if (!subscription.onDuty) subscription.follow(DUTY, await this.#present());

    this.#showSubjects();
  }

  async #present(): Promise<number> {
    return (await this.toolbox.json<{ cursor: number }>("pr_wait", { timeoutSeconds: 0 })).cursor;
  }

  async #call(tool: Tool, given: Input, ctx: ExtensionContext, options: CallOptions): Promise<string> {
    const operation = guardedOperation(tool, given);
    // Naming the repository binds the call to the one that is approved: the server refuses a `pr` in any other.
    const input = operation && given.pr ? { repo: repoOf(given), ...given } : given;
    const beforeSend = operation && ((final: Input) => this.#approvals.require(operation, final, ctx));

    const before = this.subscription.cursor ?? (await this.#present());
    const text = await this.toolbox.call(tool.name, input, { ...options, beforeSend });
    if (this.closed.aborted) return text;

    this.subscription.noteCall(tool.name, input, text, before);
    this.#showSubjects();
    await this.revive();
    return text;
  }

  async #offerTools(): Promise<void> {
    if (this.#offered) return;

    // A failure needs no message of its own: the socket meets the same one, and reports it.
    const tools = await this.toolbox.list().catch(() => undefined);
    if (!tools || this.#offered || this.closed.aborted) return;

    this.#offered = true;
    this.#surface.toolsets.register(tools, (...call) => this.#call(...call));
    void this.#showRepo();
  }

  #listen(): void {
    this.#listening.abort();
    this.#listening = new AbortController();

    const { signal } = this.#listening;
    this.#read(signal).catch((error: unknown) => {
      if (!signal.aborted) this.#onLink({ connected: false, message: messageOf(error) });
    });
  }

  async #read(signal: AbortSignal): Promise<void> {
    const { subscription } = this;
    const options = { cursor: subscription.cursor, signal, onLink: (link: Link) => this.#onLink(link) };

    for await (const page of readInbox(this.toolbox.connection, options)) {
      // The turn that an event starts needs the tools.
      await this.#offerTools();
      if (signal.aborted) return;

      subscription.receive(page);
      this.#surface.mailbox.post(() => {
        const letter = subscription.collect();
        this.#showSubjects();
        return letter;
      });
    }
  }

  #onLink(link: Link): void {
    const isNews = !link.connected && (this.link?.connected !== false || this.link.message !== link.message);
    if (isNews) this.#ctx.ui.notify(`[pullwire] ${link.message}`, "warning");

    this.link = link;
    this.#surface.footer.update({ trouble: link.connected ? undefined : "not connected" });
  }

  async #showRepo(): Promise<void> {
    const repo = await currentRepo(this.toolbox.connection, this.#ctx.cwd).catch(() => undefined);
    if (!this.closed.aborted) this.#surface.footer.update({ repo });
  }

  #showSubjects(): void {
    const { monitors, onDuty } = this.subscription;
    this.#surface.footer.update({ monitors: monitors.length, duty: onDuty });
  }
}
