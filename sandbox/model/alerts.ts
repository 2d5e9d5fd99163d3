import { apiUrl, webUrl } from "../json/repos.ts";
import type { Alert, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";

export type AlertReport = Pick<Alert, "package" | "vulnerableRange"> &
  Partial<Pick<Alert, "ecosystem" | "manifest" | "severity" | "patchedVersion" | "summary">>;

export function alertJson(world: World, alert: Alert): object {
  const { number, state, severity, summary, createdAt, updatedAt } = alert;
  const repo = world.repoOf(alert);
  const ghsa = `GHSA-sand-box0-${String(number).padStart(4, "0")}`;
  const vulnerability = {
    package: { ecosystem: alert.ecosystem, name: alert.package },
    severity,
    vulnerable_version_range: alert.vulnerableRange,
    first_patched_version: alert.patchedVersion ? { identifier: alert.patchedVersion } : null,
  };
  const advisory = {
    ghsa_id: ghsa,
    cve_id: null,
    summary,
    description: summary,
    severity,
    vulnerabilities: [vulnerability],
    cvss: { score: 0, vector_string: null },
    cwes: [],
    identifiers: [{ type: "GHSA", value: ghsa }],
    references: [],
    published_at: createdAt,
    updated_at: createdAt,
    withdrawn_at: null,
  };

  return {
    number,
    state,
    dependency: { package: vulnerability.package, manifest_path: alert.manifest, scope: "runtime" },
    security_advisory: advisory,
    security_vulnerability: vulnerability,
    url: `${apiUrl(world, repo)}/dependabot/alerts/${number}`,
    html_url: `${webUrl(world, repo)}/security/dependabot/${number}`,
    created_at: createdAt,
    updated_at: updatedAt,
    fixed_at: null,
    dismissed_at: state === "dismissed" ? updatedAt : null,
    dismissed_by: null,
    dismissed_reason: null,
    dismissed_comment: null,
  };
}

export function announceAlert(world: World, sender: string, alert: Alert, action: string): void {
  emit(world, `dependabot_alert.${action}`, { repo: world.repoOf(alert), sender }, () => ({
    alert: alertJson(world, alert),
  }));
}

export function openAlert(world: World, repo: Repo, report: AlertReport): Alert {
  const alert = world.db.alerts.add({
    ...world.dated(),
    repoId: repo.id,
    number: world.db.alerts.of(repo.id).length + 1,
    state: "open",
    ecosystem: "npm",
    manifest: "package.json",
    severity: "high",
    patchedVersion: null,
    summary: `A vulnerability in ${report.package}`,
    ...report,
  });
  announceAlert(world, "dependabot[bot]", alert, "created");
  return alert;
}
