/** A launch is anything that waits for a person: a review, or a confirmation. Its id says which. */
export type LaunchKind = "review" | "confirm";

export function kindOfLaunch(id: string): LaunchKind {
  return id.startsWith("confirm_") ? "confirm" : "review";
}

function launchUrl(origin: string, id: string): string {
  return `${origin}/${kindOfLaunch(id)}/${id}`;
}

/** What an agent is told while its person has not answered. `opened` means that they have not had the link yet. */
export interface Waiting {
  status: "opened" | "waiting";
  launchId: string;
  url: string;
  next: string;
}

export function waiting(origin: string, launchId: string, status: Waiting["status"]): Waiting {
  const verb = kindOfLaunch(launchId) === "confirm" ? "Nothing is done until they confirm. " : "";
  const next =
    status === "opened"
      ? `Give your person this url. ${verb}Then call pr_wait {launchId}.`
      : `Your person has not answered yet. ${verb}Call pr_wait {launchId} again.`;

  return { status, launchId, url: launchUrl(origin, launchId), next };
}
