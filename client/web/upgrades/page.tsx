import type { VNode } from "preact";
import type { ListedUpgrade, UpgradeList, UpgradeStage } from "../../../worker/contract.ts";
import { useResource } from "../resource.ts";
import { Page, RepoFilter } from "../shell/page.tsx";
import { Badge, Empty, Line, ListCard, type Look, PullLink, Time } from "../ui/index.ts";
import { useUrlState, withQuery } from "../url.ts";
import { HOW_TO_START, Orders, StopAnyOrder } from "./orders.tsx";

const STAGES: Record<UpgradeStage, Look> = {
  person: { label: "Needs a person", icon: "person", tone: "amber" },
  review: { label: "In review", icon: "review", tone: "blue" },
  queued: { label: "Queued", icon: "queue", tone: "green" },
  ci: { label: "Checking", icon: "pending", tone: "neutral" },
  rebasing: { label: "Rebasing", icon: "commit", tone: "neutral" },
  "rebase-due": { label: "Needs a rebase", icon: "commit", tone: "neutral" },
  waiting: { label: "Waiting", icon: "pause", tone: "neutral" },
};

function UpgradeLine({ upgrade }: { upgrade: ListedUpgrade }): VNode {
  const { label, icon, tone } = STAGES[upgrade.stage];

  return (
    <Line icon={icon} tone={tone} aside={<Badge tone={tone}>{label}</Badge>}>
      <PullLink pull={upgrade} />
      <span class="muted">
        <bdi>{upgrade.detail}</bdi> · <Time at={upgrade.since} />
      </span>
    </Line>
  );
}

function UpgradeCard({ title, upgrades }: { title: string; upgrades: ListedUpgrade[] }): VNode {
  return (
    <ListCard title={title} note={upgrades.length}>
      {upgrades.map((upgrade) => (
        <UpgradeLine key={`${upgrade.repo}#${upgrade.number}`} upgrade={upgrade} />
      ))}
    </ListCard>
  );
}

function Overview({ orders, upgrades, total }: UpgradeList): VNode {
  const isReferred = ({ stage }: ListedUpgrade): boolean => stage === "person" || stage === "review";

  if (orders.length + upgrades.length === 0) {
    return (
      <Empty icon="merge" title="No standing order">
        <p>Under a standing order, Dependabot's and Renovate's upgrades merge as they turn green.</p>
        <p>{HOW_TO_START}</p>
      </Empty>
    );
  }

  return (
    <>
      <Orders orders={orders} />
      <UpgradeCard title="Not merged" upgrades={upgrades.filter(isReferred)} />
      <UpgradeCard title="Under way" upgrades={upgrades.filter((upgrade) => !isReferred(upgrade))} />
      {total > upgrades.length && <p class="muted">{total - upgrades.length} more are not listed.</p>}
    </>
  );
}

export function UpgradesPage(): VNode {
  const { query } = useUrlState();
  const resource = useResource<UpgradeList>(withQuery("/api/upgrades", { repo: query.repo }));

  const tools = (
    <>
      <RepoFilter />
      {resource.error && !resource.data && <StopAnyOrder />}
    </>
  );

  return (
    <Page title="Upgrades" tools={tools} resource={resource}>
      {(list) => <Overview {...list} />}
    </Page>
  );
}
