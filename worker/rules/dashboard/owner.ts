export function ownerOf(repoName: string): string {
  return repoName.slice(0, repoName.indexOf("/"));
}
