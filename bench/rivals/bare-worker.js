// The least that a Worker can do with a delivery: verify it, and have one object store a row and set its alarm.
import { DurableObject } from "cloudflare:workers";
import { Webhooks } from "@octokit/webhooks";

export class Hints extends DurableObject {
  async hint(delivery) {
    this.ctx.storage.kv.put("hint", delivery);
    if ((await this.ctx.storage.getAlarm()) === null) await this.ctx.storage.setAlarm(Date.now() + 200);
  }

  alarm() {}
}

export default {
  async fetch(request, env) {
    const body = await request.text();
    const signed = await new Webhooks({ secret: env.SECRET }).verify(body, request.headers.get("x-hub-signature-256"));
    if (!signed) return new Response(null, { status: 401 });

    const { repository, issue } = JSON.parse(body);
    await env.HINTS.getByName(`${repository.id}#${issue.number}`).hint(request.headers.get("x-github-delivery"));
    return new Response(null, { status: 202 });
  },
};
