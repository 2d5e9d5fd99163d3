import type { CreateAgentSessionOptions, ExtensionContext } from "@earendil-works/pi-coding-agent";

const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
const MAX_SUGGESTIONS = 30;

export interface ReviewerModel {
  name: string;
  model: NonNullable<CreateAgentSessionOptions["model"]>;
  thinkingLevel: CreateAgentSessionOptions["thinkingLevel"];
}

/** The model for a new reviewer. Where the person has listed models, only those may be picked. */
export function pickModel(requested: string | undefined, listed: string[], ctx: ExtensionContext): ReviewerModel {
  const own = ctx.model && nameOf(ctx.model);
  const name = requested?.trim() || listed[0] || own;
  if (!name) throw new Error("There is no model to review with. Select one with /model.");
  if (listed.length > 0 && !listed.includes(name)) {
    throw new Error(`${name} is not one of the review models. Pick one of: ${listed.join(", ")}.`);
  }

  // An id may have colons of its own, as in ollama/qwen3:32b.
  const level = THINKING_LEVELS.find((candidate) => name.endsWith(`:${candidate}`));
  const id = level ? name.slice(0, name.lastIndexOf(":")) : name;

  const available = ctx.modelRegistry.getAvailable();
  const model = available.find((candidate) => nameOf(candidate) === id);
  if (!model) {
    const choices = available.slice(0, MAX_SUGGESTIONS).map(nameOf).join(", ");
    throw new Error(`${id} is unknown or has no credentials. Models that have them include: ${choices}.`);
  }

  return { name, model, thinkingLevel: level ?? ctx.thinkingLevel };
}

const nameOf = (model: ReviewerModel["model"]): string => `${model.provider}/${model.id}`;
