// This file gives editors a JSON Schema of scenario files. It knows the keys and the plain choices, and a run checks the rest.
import { z } from "zod";
import { flagOf } from "../../common/format.ts";
import { SWITCHES } from "./options/options.ts";
import { buildSchema, type Setting } from "./schema.ts";

/** Plug-ins add to the choices of these settings. */
const OPEN = ["model", "optimizer", "adapt", "personal"];

function describeSetting({ placeholder, expects, about, fallback }: Setting, name?: string): z.ZodType {
  const choices = placeholder.includes("|") ? placeholder.split("|") : [];
  const numbers = choices.map(Number).filter(Number.isFinite);
  const scalar = z.union([z.string(), z.number()]);
  const isClosed = choices.length > 0 && !OPEN.includes(name!);
  return (isClosed ? z.literal([...choices, ...numbers]) : z.union([scalar, z.array(scalar)])).meta({
    description: `${about ? `${about[0].toUpperCase()}${about.slice(1)}. ` : ""}It should be ${expects}.`,
    ...(fallback && { default: fallback }),
    ...(!isClosed && choices.length > 0 && { examples: choices }),
  });
}

type Node = { properties?: Record<string, Node>; items?: Node; [keyword: string]: unknown };

/** Adds what a file may write and `normalize` takes away: keys with dashes, and one path in place of a list or a data set. */
function allowSpellings(node: Node, pointer: string): Node {
  if (node.items) return { ...node, items: allowSpellings(node.items, `${pointer}/items`) };
  if (!node.properties) return node;
  const properties = Object.entries(node.properties).flatMap(([name, inner]) => {
    const key = flagOf(name).slice(2);
    const property = allowSpellings(inner, `${pointer}/properties/${key}`);
    if (name === "files" || name === "plugin") property.type = ["string", "array"];
    if (name === "data") property.items!.type = ["string", "object"];
    if (Object.hasOwn(SWITCHES, name)) property.description = SWITCHES[name as keyof typeof SWITCHES].about;
    const alias = { $ref: `${pointer}/properties/${key}`, doNotSuggest: true };
    return key === name
      ? [[key, property]]
      : [
          [key, property],
          [name, alias],
        ];
  });
  return { ...node, properties: Object.fromEntries(properties) };
}

export function buildJsonSchema(): object {
  const schema = allowSpellings(z.toJSONSchema(buildSchema(describeSetting), { target: "draft-7" }) as Node, "#");
  return {
    ...schema,
    title: "A meterfleet scenario",
    properties: { $schema: { type: "string" }, ...schema.properties },
  };
}
