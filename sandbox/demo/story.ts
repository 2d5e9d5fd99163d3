import type { Cast } from "./actor.ts";
import type { Pause } from "./ci.ts";
import type { Story } from "./project.ts";

export const STORY_BRANCHES = "story/";

/** Takes one change from its first push to its merge, in about a minute. */
export async function playStory(cast: Cast, story: Story, pause: Pause): Promise<void> {
  const { title, path } = story;
  const id = Date.now().toString(36);

  // The note keeps the diff from being empty when a story comes round again.
  const files = { [path]: story.first, [`changes/${id}.md`]: `${title}.\n` };
  const pull = await cast.actor(story.author).openPull({ title, files, branch: `${STORY_BRANCHES}${id}` });
  const reviewed = pull.as(cast.actor(story.reviewer));

  await pause(15);
  const thread = await reviewed.thread({ path, line: 2, body: story.remark });

  await pause(12);
  await pull.push({ [path]: story.mended }, "Address the review");
  await pull.reply(thread.id, story.answer);

  await pause(15);
  await reviewed.review("APPROVE");

  await pause(15);
  await reviewed.merge();
}
