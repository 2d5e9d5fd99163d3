export function describeRights({ scopes, repos }: { scopes: string[]; repos?: string[] }): string {
  return `${scopes.join(", ")} in ${repos?.join(", ") ?? "all your repositories"}`;
}
