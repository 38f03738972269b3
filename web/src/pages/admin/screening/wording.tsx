// The subjects and actions of the admins' list.
import type { ReactNode } from "react";

export const subjects = {
  host: { name: "Host", hint: "A host covers its subdomains.", example: "example.com" },
  url: { name: "URL", hint: "A URL covers only itself.", example: "https://example.com/page" },
  user: {
    name: "User",
    hint: "An e-mail address or an ID covers every link that the user made.",
    example: "",
  },
};

export const actions = {
  block: { name: "Block", tone: "bad", hint: "Links stop working, and new ones are refused." },
  warn: { name: "Warn", tone: "warn", hint: "Visitors see a warning, and may go on." },
  allow: { name: "Allow", tone: "good", hint: "It outranks feeds, outside services and wider entries." },
} as const;

export function Options({
  of,
  without,
}: {
  of: Record<string, { name: string }>;
  without?: string;
}): ReactNode {
  return Object.entries(of)
    .filter(([value]) => value !== without)
    .map(([value, { name }]) => (
      <option key={value} value={value}>
        {name}
      </option>
    ));
}
