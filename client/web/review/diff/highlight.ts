import { type Signal, signal } from "@preact/signals";
import type { ShownFile } from "../../../../worker/contract.ts";
import { numberOn, skippedBefore, textOf } from "../model/parts.ts";
import { languageOf } from "./languages.ts";
import type { Token } from "./tokenize.ts";

/** A block is highlighted in one go, so this bounds how long the page can stall. */
const BLOCK_LINES = 300;
/** Longer lines are generated or minified, and are slow to highlight. */
const LONGEST_LINE = 1000;
/** Code that is scrolled past in less time than this is never highlighted. */
const HIGHLIGHT_DELAY = 30;

interface Block {
  from: number;
  to: number;
  /** By the index of each line. Reading it from a component starts the work. */
  tokens: Signal<Map<number, Token[]> | undefined>;
}

const blocksByFile = new WeakMap<ShownFile, Block[]>();

/** A line in colours, or nothing while those are not ready. */
export function tokensOf(file: ShownFile, index: number): Token[] | undefined {
  const blocks = blocksByFile.get(file) ?? blocksOf(file);
  blocksByFile.set(file, blocks);

  return blocks.find(({ to }) => index < to)?.tokens.value?.get(index);
}

function blocksOf(file: ShownFile): Block[] {
  const blocks: Block[] = [];

  for (const index of file.lines.keys()) {
    const last = blocks.at(-1);
    // A cut is put off until a line that is not indented, which is unlikely to be inside a comment or a string.
    const length = last ? index - last.from : 0;
    const isFull = length >= 2 * BLOCK_LINES || (length >= BLOCK_LINES && /^\w/.test(textOf(file.lines[index])));

    if (last && !isFull && skippedBefore(file.lines, index) === 0) last.to++;
    else blocks.push(beginBlock(file, index));
  }

  return blocks;
}

function beginBlock(file: ShownFile, from: number): Block {
  let timer: number | undefined;

  const block: Block = {
    from,
    to: from + 1,
    tokens: signal(undefined, {
      watched() {
        // If a language cannot be fetched, the code is shown plain.
        if (!block.tokens.peek())
          timer = setTimeout(() => highlight(file, block).catch(() => undefined), HIGHLIGHT_DELAY);
      },
      unwatched: () => clearTimeout(timer),
    }),
  };
  return block;
}

/** Each side is highlighted by itself, since the two mixed are not a program. */
async function highlight({ path, lines }: ShownFile, block: Block): Promise<void> {
  const language = languageOf(path);
  if (!language) return;

  const [{ tokenize }, grammar] = await Promise.all([import("./tokenize.ts"), language.load()]);
  const indexes = Array.from({ length: block.to - block.from }, (_, offset) => block.from + offset);
  const tokens = new Map<number, Token[]>();
  const hasRemovals = indexes.some((index) => numberOn("RIGHT", lines[index]) === 0);

  for (const side of hasRemovals ? (["LEFT", "RIGHT"] as const) : (["RIGHT"] as const)) {
    const own = indexes.filter(
      (index) => numberOn(side, lines[index]) > 0 && textOf(lines[index]).length <= LONGEST_LINE,
    );
    const coloured = tokenize(language.endings, grammar.default, own.map((index) => textOf(lines[index])).join("\n"));

    for (const [position, index] of own.entries()) tokens.set(index, coloured[position] ?? []);
  }

  block.tokens.value = tokens;
}
