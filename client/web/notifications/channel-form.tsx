import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { AddedChannel, ChannelKind, Schedule } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { maintained, useViewer } from "../shell/context.ts";
import { Action, Dialog } from "../ui/dialog.tsx";
import { Snippet } from "../ui/snippet.tsx";
import { useUrlState } from "../url.ts";

export const SERVICES: Record<ChannelKind, { label: string; whereToFind: string }> = {
  slack: { label: "Slack", whereToFind: "In a Slack app of your own, turn on Incoming Webhooks and add one." },
  discord: { label: "Discord", whereToFind: "In the channel's settings, choose Integrations, then Webhooks." },
  teams: { label: "Teams", whereToFind: "In the channel's Workflows, choose one that posts when a webhook arrives." },
  webhook: { label: "Signed webhook", whereToFind: "A server of your own, which gets signed JSON." },
};

export function ScheduleFields({ timeZone, quietHours, digestAt }: Schedule): VNode {
  const zones = useId();

  return (
    <>
      <div class="field-row">
        <label class="field">
          <span>Quiet from</span>
          <input class="input" type="time" name="from" defaultValue={quietHours?.from} />
        </label>
        <label class="field">
          <span>Quiet until</span>
          <input class="input" type="time" name="to" defaultValue={quietHours?.to} />
        </label>
        <label class="field">
          <span>Daily digest at</span>
          <input class="input" type="time" name="digestAt" defaultValue={digestAt ?? ""} />
        </label>
      </div>
      <p class="muted">Messages wait until the quiet hours end. Leave a time empty to do without.</p>

      <label class="field">
        <span>Time zone</span>
        <input class="input" name="timeZone" defaultValue={timeZone} list={zones} required autoComplete="off" />
        <datalist id={zones}>
          {Intl.supportedValuesOf("timeZone").map((zone) => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
      </label>
    </>
  );
}

export function scheduleOf(form: FormData): Schedule {
  const [timeZone = "", from = "", to = "", digestAt] = ["timeZone", "from", "to", "digestAt"].map((name) =>
    String(form.get(name)),
  );
  if (Boolean(from) !== Boolean(to)) throw new Error("Give both ends of the quiet hours, or neither.");

  return { timeZone, quietHours: from ? { from, to } : null, digestAt: digestAt || null };
}

/** `pullwire channel add` opens this with all but the URL filled in. */
function NewChannelFields(): VNode {
  const { query } = useUrlState();
  const [kind, setKind] = useState(query.add ?? "slack");
  const [from, to] = query.quiet?.split("-") ?? [];
  const repos = new Set([...(query.repo ? [query.repo] : []), ...maintained(useViewer())]);

  return (
    <>
      <div class="field-row">
        <label class="field">
          <span>Service</span>
          <select class="input" name="kind" value={kind} onChange={(event) => setKind(event.currentTarget.value)}>
            {Object.entries(SERVICES).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <label class="field">
          <span>Name</span>
          <input class="input" name="name" defaultValue={query.name} placeholder={kind} autoComplete="off" />
        </label>
      </div>

      <label class="field">
        <span>Webhook URL</span>
        <input class="input" name="url" type="url" required autoComplete="off" spellcheck={false} />
      </label>
      <p class="muted">
        {Object.entries(SERVICES).find(([value]) => value === kind)?.[1].whereToFind} The URL is stored encrypted, and
        is not shown again.
      </p>

      <label class="field">
        <span>Tell it of</span>
        <select class="input" name="repo">
          <option value="">What needs you</option>
          {[...repos].map((repo) => (
            <option key={repo} value={repo} selected={repo === query.repo || undefined}>
              What needs anyone in {repo}
            </option>
          ))}
        </select>
      </label>

      <ScheduleFields
        timeZone={query.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
        quietHours={from && to ? { from, to } : null}
        digestAt={query.digest === "off" ? null : (query.digest ?? "09:00")}
      />
    </>
  );
}

export function NewChannel(): VNode {
  const { query, change } = useUrlState();
  const [secret, setSecret] = useState<string>();

  async function add(form: FormData): Promise<void> {
    const [kind, url, name, repo] = ["kind", "url", "name", "repo"].map((field) => form.get(field) || undefined);
    const added = await api<AddedChannel>("/api/channels", { body: { kind, url, name, repo, ...scheduleOf(form) } });

    setSecret(added.secret);
    change(Object.fromEntries(Object.keys(query).map((key) => [key, undefined])), { replace: true });
  }

  return (
    <>
      <Action label="Add channel" title="Add a channel" look="primary" startsOpen={"add" in query} run={add}>
        <NewChannelFields />
      </Action>

      {secret && (
        <Dialog title="Verify each message with this secret" onClose={() => setSecret(undefined)}>
          <p class="muted">It is shown only now. Any Standard Webhooks library takes it.</p>
          <Snippet label="the secret" text={secret} />
          <footer>
            <button type="button" class="button primary" onClick={() => setSecret(undefined)}>
              Done
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
