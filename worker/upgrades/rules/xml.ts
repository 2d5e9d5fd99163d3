import { parseXml, XmlElement, type XmlNode, XmlText } from "@rgrove/parse-xml";
import type { Dependency, Statement } from "./ecosystem.ts";

/** Where a dependency's version is written: in an attribute of an element, or else as its text. */
export interface Declaration extends Pick<Dependency, "name" | "development"> {
  element: XmlElement;
  attribute?: string;
}

export interface XmlDialect {
  declarationsIn(element: XmlElement): Declaration[];
  /** The element whose children are properties. */
  properties: string;
  /** Gives the name of the property that a version refers to. */
  reference: RegExp;
}

/** Ranges and names such as `LATEST` are left as text, which must stay. */
const ONE_VERSION = /^(\d[\w.+-]*)$|^\[(\d[\w.+-]*)\]$/;

export function childNamed({ children }: XmlElement, name: string): XmlElement | undefined {
  return children.filter((child) => child instanceof XmlElement).find((child) => child.name === name);
}

function elementsOf(nodes: readonly XmlNode[]): XmlElement[] {
  return nodes.flatMap((node) => (node instanceof XmlElement ? [node, ...elementsOf(node.children)] : []));
}

function versionAt({ element, attribute }: Declaration): string {
  if (attribute) return element.attributes[attribute] ?? "";

  return element.children.every((child) => child instanceof XmlText) ? element.text.trim() : "";
}

/** A property holds a dependency's version only where a dependency in the same file refers to it. */
function versionPlaces(elements: XmlElement[], dialect: XmlDialect): Declaration[] {
  const properties = Map.groupBy(
    elements.filter(({ parent }) => parent instanceof XmlElement && parent.name === dialect.properties),
    ({ name }) => name,
  );

  return elements.flatMap(dialect.declarationsIn).flatMap((declaration): Declaration[] => {
    const property = dialect.reference.exec(versionAt(declaration))?.[1];
    if (!property) return [declaration];

    return (properties.get(property) ?? []).map((element) => ({ ...declaration, element, attribute: undefined }));
  });
}

/** Lists all that an XML document says, in order, but for its comments and its indentation. */
export function xmlStatements(source: string, dialect: XmlDialect): Statement[] {
  // A DTD can give attributes values that the elements do not show.
  if (source.includes("<!DOCTYPE")) throw new SyntaxError("The document has a DTD.");

  const document = parseXml(source, { preserveXmlDeclaration: true });
  const declarations = Map.groupBy(
    versionPlaces(elementsOf(document.children), dialect).filter((place) => ONE_VERSION.test(versionAt(place))),
    ({ element }) => element,
  );

  function statementsOf(node: XmlNode, label: string): Statement[] {
    if (node instanceof XmlText) return node.text.trim() ? [{ label, text: JSON.stringify([label, node.text]) }] : [];
    if (!(node instanceof XmlElement)) return [{ label, text: JSON.stringify([label, node]) }];

    const path = `${label}/${node.name}`;
    const declared = declarations.get(node) ?? [];
    const attributes = Object.entries(node.attributes).map(([name, value]) =>
      declared.some(({ attribute }) => attribute === name) ? [name] : [name, value],
    );
    const dependencies = declared.map((declaration) => {
      const { name, development } = declaration;
      const [, plain, exact = ""] = ONE_VERSION.exec(versionAt(declaration)) ?? [];

      return {
        label: path,
        text: name,
        dependency: { name, development, range: plain ?? exact, source: plain ? "" : "exact" },
      };
    });
    const children = declared.some(({ attribute }) => !attribute) ? [] : node.children;

    return [
      { label: path, text: JSON.stringify([path, attributes]) },
      ...dependencies,
      ...children.flatMap((child) => statementsOf(child, path)),
    ];
  }

  return document.children.flatMap((node) => statementsOf(node, ""));
}
