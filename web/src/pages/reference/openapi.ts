// The parts of an OpenAPI file that the reference shows, and how its schemas are read.
import { createContext } from "react";

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  example?: unknown;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Parameter {
  name: string;
  in: "path" | "query" | "header" | "cookie";
  description?: string;
  required?: boolean;
  schema?: Schema;
}

export interface Body {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  method: string;
  path: string;
  operationId: string;
  summary?: string;
  description?: string;
  tags?: string[];
  security?: object[];
  parameters?: Parameter[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export type Definitions = Record<string, Schema>;

export interface OpenApi {
  info: { version: string };
  paths: Record<string, Record<string, Omit<Operation, "method" | "path">>>;
  components: { schemas: Definitions };
}

export const DefinitionsContext = createContext<Definitions>({});

export function operationsOf({ paths }: OpenApi): Operation[] {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
}

export function isPublic({ security }: Operation): boolean {
  return Boolean(security?.some((scheme) => !Object.keys(scheme).length));
}

export interface Resolved extends Schema {
  type?: string;
  /** The name that it has among the definitions. */
  name?: string;
  isNullable?: boolean;
}

/** Follows `$ref`, merges `allOf` and takes null out of the alternatives, at the top level only. */
export function resolve(schema: Schema, definitions: Definitions): Resolved {
  const { $ref, allOf, oneOf, type, ...own } = schema;
  if ($ref) {
    const name = $ref.slice($ref.lastIndexOf("/") + 1);
    return { ...resolve(definitions[name] ?? {}, definitions), ...own, name };
  }
  if (allOf) {
    const parts = allOf.map((part) => resolve(part, definitions));
    const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(part.properties ?? {})));
    return { type: "object", properties, required: parts.flatMap((part) => part.required ?? []), ...own };
  }
  if (oneOf) {
    const choices = oneOf.filter((choice) => choice.type !== "null");
    const only = choices.length === 1 && choices[0];
    return {
      ...(only ? resolve(only, definitions) : { oneOf: choices }),
      ...own,
      isNullable: choices.length < oneOf.length,
    };
  }
  const types = [type ?? []].flat();
  return {
    ...own,
    type: types.filter((type) => type !== "null").join(" or ") || undefined,
    isNullable: types.includes("null"),
  };
}

/** What a list or a map holds. */
function memberOf({ items, additionalProperties, properties }: Schema): Schema | undefined {
  return (
    items ?? (!properties && typeof additionalProperties === "object" ? additionalProperties : undefined)
  );
}

/** The schema whose fields or values are listed: that of the members, for a list or a map. */
export function innermost(schema: Schema, definitions: Definitions): Resolved {
  const resolved = resolve(schema, definitions);
  const member = memberOf(resolved);
  return member ? innermost(member, definitions) : resolved;
}

/** Such as "list of string" or "Rate or null". */
export function typeName(schema: Schema, definitions: Definitions): string {
  const resolved = resolve(schema, definitions);
  const { type, name, format, oneOf, properties, isNullable } = resolved;
  const member = memberOf(resolved);
  let text = format === "date-time" ? format : (type ?? "any");
  if (member) text = `${resolved.items ? "list" : "map"} of ${typeName(member, definitions)}`;
  else if (name && (properties || oneOf)) text = name.replace("Page_", "page of ");
  else if (oneOf) text = [...new Set(oneOf.map((choice) => typeName(choice, definitions)))].join(" or ");
  return isNullable ? `${text} or null` : text;
}
