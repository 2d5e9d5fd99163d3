import type { VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { humanize, sentence, shortSha } from "../format.ts";
import { DecideFinding } from "../inbox/decisions.tsx";
import { Markdown } from "../markdown/index.tsx";
import { Badge, ExternalLink, Icon, ListCard, Time, type Tone, Who } from "../ui/index.ts";

type Review = PullDetail["rounds"][number]["reviews"][number];
type Finding = Review["findings"][number];

const VERDICTS: Record<Review["event"] | NonNullable<Review["opinion"]>, { label: string; tone: Tone }> = {
  approve: { label: "Approved", tone: "green" },
  "request-changes": { label: "Requested changes", tone: "amber" },
  comment: { label: "Commented", tone: "neutral" },
  agree: { label: "Agrees", tone: "green" },
  mixed: { label: "Partly agrees", tone: "amber" },
  disagree: { label: "Disagrees", tone: "red" },
};

function fateOf({ fate, stillBlocks, decision }: Finding): { label: string; tone: Tone } {
  if (stillBlocks) return { label: "Blocking", tone: "red" };
  if (decision?.outcome === "overruled") return { label: "Overruled", tone: "neutral" };

  return { label: humanize(fate), tone: fate === "resolved" ? "green" : "neutral" };
}

function blockingFirst(left: Finding, right: Finding): number {
  return Number(right.stillBlocks) - Number(left.stillBlocks);
}

function FindingItem({ pull, finding }: { pull: PullDetail; finding: Finding }): VNode {
  const { title, severity, confidence, path, line, evidence, remediation, stillBlocks, decision } = finding;
  const { label, tone } = fateOf(finding);

  return (
    <details class="finding">
      <summary>
        <Icon name="right" tone="neutral" />
        <span class="muted">{sentence(severity)}</span>
        <bdi>{title}</bdi>
        <Badge tone={tone}>{label}</Badge>
      </summary>
      <div>
        <p class="muted">
          Confidence: {confidence}
          {path && <code>{` · ${path}${line ? `:${line}` : ""}`}</code>}
        </p>
        {evidence && <Markdown text={evidence} url={pull.url} />}
        {remediation && (
          <>
            <p class="muted">Fix</p>
            <Markdown text={remediation} url={pull.url} />
          </>
        )}
        {decision && (
          <p class="prose">
            {decision.by} {decision.outcome} it: <bdi>{decision.reason}</bdi>
          </p>
        )}
        {stillBlocks && pull.status === "open" && <DecideFinding pull={pull} finding={finding} />}
      </div>
    </details>
  );
}

interface ReviewProps {
  pull: PullDetail;
  review: Review;
  titles: Map<string, string>;
}

function ReviewItem({ pull, review, titles }: ReviewProps): VNode {
  const { label, tone } = VERDICTS[review.opinion ?? review.event];
  const inForce = !review.dismissed && !review.replaced;

  return (
    <div class="past-review">
      <p class="past-review-head">
        <Who name={review.by} />
        <Badge tone={inForce ? tone : "neutral"} hint={review.withheld}>
          {label}
          {!inForce && (review.dismissed ? ", dismissed" : ", replaced")}
        </Badge>
        <ExternalLink class="muted" href={review.url} label={<Time at={review.at} />} />
      </p>
      <Markdown text={review.summary} url={pull.url} />
      {review.findings.toSorted(blockingFirst).map((finding) => (
        <FindingItem key={finding.id} pull={pull} finding={finding} />
      ))}
      {review.comments.map(({ place, body, url }) => (
        <div key={url} class="line-comment">
          <ExternalLink class="muted" href={url} label={place ? <code>{place}</code> : "Outside the diff"} />
          <Markdown text={body} url={pull.url} />
        </div>
      ))}
      {review.assessments.map(({ findingId, disposition, rationale }) => (
        <div key={findingId}>
          <p class="prose muted">
            {disposition === "confirm" ? "Confirms" : "Refutes"} “<bdi>{titles.get(findingId) ?? findingId}</bdi>”
          </p>
          <Markdown text={rationale} url={pull.url} />
        </div>
      ))}
    </div>
  );
}

export function Rounds({ pull }: { pull: PullDetail }): VNode {
  const { rounds, claims, waitingOn, status } = pull;
  const askable = status === "open" && claims.length + waitingOn.length === 0;
  const advice = askable ? " Its author's agent can ask for one." : "";

  const findings = rounds.flatMap(({ reviews }) => reviews.flatMap((review) => review.findings));
  const titles = new Map(findings.map(({ id, title }) => [id, title]));

  return (
    <ListCard title="Review rounds" empty={`No agent has posted a review.${advice}`}>
      {rounds.toReversed().map(({ round, sha, reviews }) => (
        <li key={round} class="round">
          <h3>
            Round {round} <code class="muted">{shortSha(sha)}</code>
          </h3>
          {reviews.map((review) => (
            <ReviewItem key={review.url} pull={pull} review={review} titles={titles} />
          ))}
        </li>
      ))}
    </ListCard>
  );
}
