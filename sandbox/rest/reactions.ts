import { z } from "zod";
import { found } from "../errors.ts";
import { reactionJson, reactionKinds } from "../json/issues.ts";
import { onComment } from "./issues.ts";
import { idParam, input, list, matching, onIssue, type Request, repoRoutes } from "./request.ts";
import { onReviewComment } from "./reviews.ts";

export const reactions = repoRoutes();

const subjects: Record<string, (c: Request, level: "read" | "write") => { id: number }> = {
  "/issues/:number{\\d+}": (c, level) => onIssue(c, level, "read").issue,
  "/issues/comments/:id": (c, level) => onComment(c, level).comment,
  "/pulls/comments/:id": (c, level) => onReviewComment(c, `pull_requests:${level}`).comment,
};

for (const [path, subjectOf] of Object.entries(subjects)) {
  reactions.get(`${path}/reactions`, (c) => {
    const { world } = c.var;
    const chosen = matching(c, world.db.reactions.of(subjectOf(c, "read").id), { content: ({ content }) => content });
    return list(c, chosen, (reaction) => reactionJson(world, reaction));
  });

  reactions.post(`${path}/reactions`, async (c) => {
    const { world, caller } = c.var;
    const subjectId = subjectOf(c, "write").id;
    const { content } = await input(c, z.object({ content: z.enum(reactionKinds) }));
    const existing = world.db.reactions
      .of(subjectId)
      .find((each) => each.author === caller.login && each.content === content);
    const reaction =
      existing ?? world.db.reactions.add({ subjectId, content, author: caller.login, createdAt: world.stamp() });
    return c.json(reactionJson(world, reaction), existing ? 200 : 201);
  });

  reactions.delete(`${path}/reactions/:reactionId`, (c) => {
    const { world, caller } = c.var;
    const own = world.db.reactions.of(subjectOf(c, "write").id).filter(({ author }) => author === caller.login);
    world.db.reactions.remove(found(own.find(({ id }) => id === idParam(c, "reactionId"))));
    return c.body(null, 204);
  });
}
