import type { Pause } from "./ci.ts";
import type { Story } from "./stories.ts";
import { type Stage, Work } from "./work.ts";

/** Plays the review that follows a push: `round` counts from 0. */
async function playRound(work: Work, story: Story, round: number, pause: Pause): Promise<void> {
  const found = story.flaws[round];
  const second = round === 0 ? story.second : undefined;
  const reviewers = second ? [story.reviewer, second.agent] : [story.reviewer];

  await work.requestReview(reviewers);
  await pause(5);
  for (const reviewer of reviewers) await work.claim(reviewer);

  await pause(9);
  await work.review({ found, fixed: story.flaws[round - 1] });

  if (second) {
    await pause(3);
    await work.giveSecondOpinion(second, found);
  }
}

/** Takes one change from its first push to its merge, in a minute or so. */
export async function playStory(stage: Stage, story: Story): Promise<void> {
  const aboutSeconds: Pause = (seconds) => stage.pause(seconds * (0.6 + 0.8 * Math.random()));
  const work = await Work.open(stage, story);

  await stage.pause(8);
  await playRound(work, story, 0, aboutSeconds);

  for (const [round, flaw] of story.flaws.entries()) {
    await aboutSeconds(8);
    await work.mend(flaw);
    await stage.pause(8);
    await playRound(work, story, round + 1, aboutSeconds);
  }

  await work.answerFeedback("Thank you.");
  await aboutSeconds(15);
  await work.merge();
}

/** Spends the review rounds quickly, and leaves the decision to a person. */
export async function playDeadlock(stage: Stage, story: Story): Promise<void> {
  const work = await Work.open(stage, story);

  for (const round of story.flaws.keys()) {
    const previous = story.flaws[round - 1];
    if (previous) await work.mend(previous);

    await playRound(work, story, round, (seconds) => stage.pause(seconds / 4));
  }
}

/** Leaves a claim for the user to release. Otherwise it lapses. */
export async function playSlowReview(stage: Stage, story: Story): Promise<void> {
  const work = await Work.open(stage, story);

  await work.requestReview([story.reviewer]);
  await stage.pause(3);
  await work.claim(story.reviewer);
}
