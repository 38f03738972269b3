// What clicks can be filtered by, and how each value is shown.

export const filterNames = {
  link: "Link",
  tag: "Tag",
  domain: "Domain",
  slug: "Slug",
  referrer: "Referrer",
  source: "Source",
  utm_source: "UTM source",
  utm_medium: "UTM medium",
  utm_campaign: "UTM campaign",
  country: "Country",
  city: "City",
  device: "Device",
  os: "OS",
  browser: "Browser",
  language: "Language",
  rule: "Rule",
  variant: "Variant",
};

export type Filter = keyof typeof filterNames;
export type Filters = Partial<Record<Filter, string>>;

export const allFilters = Object.keys(filterNames) as Filter[];

const regions = new Intl.DisplayNames("en", { type: "region" });
const languages = new Intl.DisplayNames("en", { type: "language" });

const none = { unknown: "None" };
const words: Partial<Record<Filter, Record<string, string>>> = {
  referrer: { direct: "Direct" },
  source: { link: "Link", qr: "QR code" },
  device: { desktop: "Desktop", mobile: "Mobile", tablet: "Tablet" },
  rule: { default: "No rule matched", unknown: "No rules" },
  variant: none,
  utm_source: none,
  utm_medium: none,
  utm_campaign: none,
};
const standIns = { unknown: "Unknown", other: "Other", withheld: "Withheld by the plan" };

/** Whether `value` stands for the lack of one. */
export function isStandIn(value: string): boolean {
  return Object.hasOwn(standIns, value);
}

export function valueName(filter: Filter, value: string): string {
  if (filter === "tag" || filter === "domain") return value;
  if (filter === "slug") return `/${value}`;
  if (filter === "country" && /^[a-z]{2}$/i.test(value)) return regions.of(value.toUpperCase()) ?? value;
  if (filter === "language" && /^[a-z]{2,3}$/i.test(value)) return languages.of(value) ?? value;
  return new Map(Object.entries({ ...standIns, ...words[filter] })).get(value) ?? value;
}

/** A flag is its country's code in regional indicator symbols. */
export function flag(country: string): string | undefined {
  return /^[A-Z]{2}$/.test(country)
    ? String.fromCodePoint(...[...country].map((letter) => 0x1f1a5 + letter.charCodeAt(0)))
    : undefined;
}

const percent = new Intl.NumberFormat(undefined, { style: "percent" });

export function percentage(fraction: number): string {
  return fraction > 0 && fraction < 0.01 ? `<${percent.format(0.01)}` : percent.format(fraction);
}
