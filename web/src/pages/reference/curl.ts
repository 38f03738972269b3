// A command that calls an operation with what it requires.
import { root } from "../../api/client";
import { type Definitions, isPublic, type Operation, resolve, type Schema } from "./openapi";

function sample(schema: Schema, name: string, definitions: Definitions): unknown {
  const {
    example,
    enum: values,
    oneOf,
    type,
    items,
    properties = {},
    required = [],
    minimum,
  } = resolve(schema, definitions);
  if (example !== undefined || values) return example ?? values?.[0];
  if (oneOf?.[0]) return sample(oneOf[0], name, definitions);
  if (items) return [sample(items, name, definitions)];
  if (type === "object")
    return Object.fromEntries(
      required.map((field) => [field, sample(properties[field] ?? {}, field, definitions)]),
    );
  if (type === "integer" || type === "number") return minimum ?? 1;
  return type === "boolean" ? true : name.toUpperCase();
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** What the caller has to fill in is in capitals. */
export function curlLine(operation: Operation, definitions: Definitions): string {
  const { method, path, parameters = [], requestBody } = operation;
  const query = parameters
    .filter((parameter) => parameter.in === "query" && parameter.required)
    .map(({ name }) => `${name}=${name.toUpperCase()}`)
    .join("&");
  const url =
    root + path.replace(/\{(\w+)\}/g, (_, name: string) => name.toUpperCase()) + (query && `?${query}`);
  const body = requestBody?.content?.["application/json"]?.schema;
  const lines = [
    `curl ${method === "GET" ? "" : `-X ${method} `}${quote(url)}`,
    !isPublic(operation) && '-H "Authorization: Bearer $BREVI_KEY"',
    body && "-H 'Content-Type: application/json'",
    body && `-d ${quote(JSON.stringify(sample(body, "body", definitions)))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}
