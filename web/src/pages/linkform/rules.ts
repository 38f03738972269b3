// Rules as they are edited: every part is text, and has a key that survives reordering.
import type { Schemas } from "../../api/client";
import { instant, list, localTime } from "./values";

export const subjects = {
  country: { label: "Country", example: "DE, AT" },
  device: { label: "Device", example: "mobile, tablet, desktop" },
  os: { label: "System", example: "iOS, Android" },
  browser: { label: "Browser", example: "Safari, Chrome" },
  language: { label: "Language", example: "de, pt-BR" },
  referrer: { label: "Referrer", example: "news.example, direct" },
  query: { label: "Parameter", example: "a value, or * for any" },
  time: { label: "Time", example: "" },
};

export type Subject = keyof typeof subjects;

export interface Condition {
  key: number;
  subject: Subject;
  isNot: boolean;
  values: string;
  /** Of a query parameter. */
  name: string;
  window: Schemas["RuleWindow"];
  /** As the API gave them. The fields show less: no seconds, and no difference between a comma and two values. */
  stored?: { values?: string[]; window?: Schemas["RuleWindow"] };
}

/** With one, a rule has a `url`, and with more a `split`. */
export interface Way {
  key: number;
  url: string;
  name: string;
  weight: string;
}

export interface Draft {
  key: number;
  name: string;
  conditions: Condition[];
  ways: Way[];
}

let keys = 0;

export function condition(subject: Subject, parts: Partial<Condition> = {}): Condition {
  return { key: ++keys, subject, isNot: false, values: "", name: "", window: {}, ...parts };
}

export function way(variant?: Schemas["Variant"]): Way {
  return {
    key: ++keys,
    url: variant?.url ?? "",
    name: variant?.name ?? "",
    weight: String(variant?.weight ?? 1),
  };
}

export function draft(conditions: Condition[], ways: Way[], name = ""): Draft {
  return { key: ++keys, name, conditions, ways };
}

function listed(values: Schemas["RuleValues"]): Partial<Condition> {
  const items = Array.isArray(values) ? values : values.not;
  return { values: items.join(", "), isNot: !Array.isArray(values), stored: { values: items } };
}

export function toDraft({ name, when = {}, url, split }: Schemas["Rule"]): Draft {
  const { query = {}, time, ...traits } = when;
  const conditions = [
    ...Object.entries(traits).flatMap(([subject, values]) =>
      values ? [condition(subject as Subject, listed(values))] : [],
    ),
    ...Object.entries(query).map(([name, values]) => condition("query", { name, ...listed(values) })),
  ];
  if (time) {
    const window = "not" in time ? time.not : time;
    conditions.push(
      condition("time", {
        isNot: "not" in time,
        stored: { window },
        window: { ...window, from: localTime(window.from), to: localTime(window.to) },
      }),
    );
  }
  return draft(conditions, (split ?? [{ url: url ?? "" }]).map(way), name ?? "");
}

function toWindow({ window, stored }: Condition): Schemas["RuleWindow"] {
  const { days, start, end, tz } = window;
  const time = (part: "from" | "to"): string | null | undefined =>
    window[part] === localTime(stored?.window?.[part]) ? stored?.window?.[part] : instant(window[part] ?? "");
  return {
    from: time("from"),
    to: time("to"),
    days: days?.length ? days : null,
    start: start || null,
    end: end || null,
    tz,
  };
}

export function toRule({ name, conditions, ways }: Draft): Schemas["Rule"] {
  const when: NonNullable<Schemas["Rule"]["when"]> = {};
  for (const condition of conditions) {
    const { subject, isNot, name } = condition;
    const values = list(condition.values, condition.stored?.values);
    const wanted = isNot ? { not: values } : values;
    if (subject === "time") when.time = isNot ? { not: toWindow(condition) } : toWindow(condition);
    else if (subject === "query") when.query = { ...when.query, [name.trim()]: wanted };
    else when[subject] = wanted;
  }
  const split = ways.map(({ url, name, weight }) => ({ url, name, weight: Number(weight) }));
  return { name, when, ...(split.length > 1 ? { split } : { url: split[0]?.url }) };
}

/** `items` with `item` in place of the one that has its key. */
export function replaced<T extends { key: number }>(items: T[], item: T): T[] {
  return items.map((other) => (other.key === item.key ? item : other));
}
