import { createLowlight, type LanguageFn } from "lowlight";

const lowlight = createLowlight();

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export interface Token {
  text: string;
  classes?: string;
}

/** The tokens of each line. Each has the classes of the innermost scope around it. */
export function tokenize(name: string, grammar: LanguageFn, code: string): Token[][] {
  if (!lowlight.registered(name)) lowlight.register(name, grammar);
  const lines: Token[][] = [[]];

  const visit = (node: Node, classes?: string): void => {
    if (node.type === "element") {
      for (const child of node.children) visit(child, [node.properties.className].flat().join(" "));
    } else if (node.type === "text") {
      for (const [position, text] of node.value.split("\n").entries()) {
        if (position > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, classes });
      }
    }
  };

  for (const node of lowlight.highlight(name, code).children) visit(node);
  return lines;
}
