/** The one Node API that the Worker uses. All of @types/node would clash with the Workers types. */
declare module "node:crypto" {
  export function createPrivateKey(pem: string): { export(options: { format: "jwk" }): import("jose").JWK };
}
