import { createAccount, createUser, deleteUser } from "./model/accounts.ts";
import type { World } from "./state/world.ts";

/** What happens on GitHub without anyone calling its API. */
export type Controls = {
  /** A login's lasting token, or "" once the account is deleted. */
  tokenOf(login: string): string;
  /** Returns the new user's token. */
  addUser(login: string): string;
  deleteUser(login: string): void;
  addOrg(login: string, owner: string): void;
  /** On the free plan, a private repository has no rulesets and no branch protection. */
  setFreePlan(org: string, isFree: boolean): void;
};

export function controls(world: World): Controls {
  const { accounts, tokens } = world.db;
  return {
    tokenOf: (login) => tokens.all().find((token) => token.login === login && !token.expiresAt)?.secret ?? "",
    addUser: (login) => createUser(world, login),
    deleteUser: (login) => deleteUser(world, login),
    addOrg: (login, owner) =>
      void accounts.update(createAccount(world, login, "Organization"), { members: { [owner]: "admin" } }),
    setFreePlan: (org, freePlan) => void accounts.update(world.account(org), { freePlan }),
  };
}
