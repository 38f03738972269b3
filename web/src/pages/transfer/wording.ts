// What the import's fields and options are called here.
import type { Schemas } from "../../api/client";
import { sentence } from "../../api/queries";

export const fieldLabels: Record<Schemas["ImportField"], string> = {
  url: "Destination URL",
  slug: "Slug",
  domain: "Domain",
  short_url: "Short URL",
  title: "Title",
  notes: "Notes",
  tags: "Tags",
  clicks: "Number of clicks",
  aliases: "Aliases",
  custom_url: "Custom short URLs",
  link: "Destination, or else short URL",
  source: "Short path, such as /sale",
  created_at: "Time created",
  updated_at: "Time last changed",
  starts_at: "Start time",
  expires_at: "Expiry time",
  expiry_from_plan: "Expiry is the plan's (yes or no)",
  status: "Status, such as disabled",
  disabled: "Disabled (yes or no)",
  permanent: "Permanent redirect (yes or no)",
  reuse: "May be reused (yes or no)",
  verify: "Verify destinations (yes or no)",
  forward_query: "Forward the query (yes or no)",
  max_clicks: "Click limit",
  visits_used: "Clicks used of the limit",
  password: "Password",
  has_password: "Has a password (yes or no)",
  password_hash: "Password hash",
  fallback_url: "Fallback URL",
  rules: "Rules (JSON)",
  preview: "Social preview (JSON)",
  metadata: "Metadata (JSON)",
  slug_is_code: "Slug was generated (yes or no)",
};

/** By the flags of `brevi import`, which are what the server's messages name. */
export const optionLabels = {
  "--into": "Put all on one domain",
  "--update": "Update links that differ",
  "--encoding": "Encoding",
  "--date-order": "Date order",
};

export type Flag = keyof typeof optionLabels;

/** A message of the server's, and the control for the flag that it names. */
export function explain(message: string): string {
  const [, label] = Object.entries(optionLabels).find(([flag]) => message.includes(` ${flag}`)) ?? [];
  return label ? `${sentence(message)} That is the option “${label}”.` : sentence(message);
}
