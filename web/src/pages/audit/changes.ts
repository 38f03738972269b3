// The difference between an entry's old and new values.
import type { Schemas } from "../../api/client";
import { dateTime, number, plural } from "../../ui/format";
import { label, valuesOf } from "./wording";

export interface Change {
  name: string;
  label: string;
  /** Each is empty where there is no value. */
  before: string;
  after: string;
}

const labels: Record<string, string | undefined> = {
  url: "Destination",
  starts_at: "Starts",
  expires_at: "Expires",
  created_at: "Created",
  last_used_at: "Last used",
  max_clicks: "Click limit",
  password_set_at: "Password set",
  signup: "Sign-up open",
  anonymous: "Anonymous shortening",
  totp: "Two-step login",
  hint: "Key",
  verify: "Verify destinations",
};

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Such as "per hour" or "in 30 minutes". */
export function periodText(seconds: number): string {
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, size] = units.find(([, size]) => seconds % size === 0) ?? ["second", 1];
  return seconds === size ? `per ${unit}` : `in ${plural(seconds / size, unit)}`;
}

export function rateText({ count, seconds }: Schemas["Rate"]): string {
  return `${number(count)} ${periodText(seconds)}`;
}

function show(value: unknown, isNested = false): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return number(value);
  if (Array.isArray(value))
    return value
      .map((item) => show(item, isNested))
      .join(value.some(isRecord) ? (isNested ? "; " : "\n") : ", ");
  if (!isRecord(value)) return String(value);
  if (Object.keys(value).sort().join() === "count,seconds") return rateText(value as Schemas["Rate"]);
  const parts = Object.entries(value)
    .map(([name, part]) => [name, show(part, true)])
    .filter(([, text]) => text);
  const text = parts.map((part) => part.join(": ")).join(", ");
  return isNested && text ? `(${text})` : text;
}

function ruleText({ name, when, url, split }: Schemas["Rule"]): string {
  const conditions = show(when);
  const targets = url ?? split?.map(({ url, weight }) => `${url} (weight ${weight ?? 1})`).join(" or ");
  return `${name ? `${name}: ` : ""}${conditions ? `If ${conditions}` : "Everyone"} → ${targets}`;
}

/** A plan's limits are compared one by one. */
function flatten(values: unknown): Record<string, unknown> {
  const { limits, ...rest } = valuesOf(values);
  return { ...rest, ...valuesOf(limits) };
}

export function changesOf(entry: Schemas["AuditEntry"]): Change[] {
  const [before, after] = [flatten(entry.old), flatten(entry.new)];
  const isEdit = Boolean(entry.old && entry.new);
  const text = (name: string, value: unknown): string => {
    if (value === false && !isEdit) return "";
    if (name === "rules" && Array.isArray(value)) return value.map(ruleText).join("\n");
    return name.endsWith("_at") && typeof value === "string" ? dateTime(value) : show(value);
  };
  return (
    Object.keys({ ...before, ...after })
      // The row's heading has the version, and says that a link was deleted or restored.
      .filter((name) => !(entry.link_id && (name === "version" || name === "deleted")))
      .sort((a, b) => Number(b === "url") - Number(a === "url"))
      .map((name) => ({
        name,
        label: labels[name] ?? label(name),
        before: text(name, before[name]),
        after: text(name, after[name]),
      }))
      .filter((change) => change.before !== change.after)
  );
}
