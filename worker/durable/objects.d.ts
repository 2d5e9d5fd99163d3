/** Every module calls the objects, and the objects are made of modules. Declaring their types here spares an import cycle. */
declare namespace Objects {
  type PullRequest = import("./pull-request/index.ts").PullRequest;
  type Repository = import("./repository/index.ts").Repository;
  type Installation = import("./installation/index.ts").Installation;
  type Account = import("./account/index.ts").Account;
}
