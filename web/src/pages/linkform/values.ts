// Goes between a link and the fields of its form.
import type { Schemas } from "../../api/client";
import type { Values } from "../../ui/Form";

export const UTM = ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"] as const;

/** The items between commas. One of `known` stays whole, even if it has a comma of its own. */
export function list(text: string, known: string[] = []): string[] {
  const whole = known
    .filter((item) => /[,，、]/.test(item))
    .toSorted((one, other) => other.length - one.length)
    .map((item) => `${item.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?=\\s*([,，、]|$))`);
  const items = text.match(new RegExp([...whole, "[^,，、\\s][^,，、]*"].join("|"), "g")) ?? [];
  return items.map((item) => item.trim());
}

/** The value of a `datetime-local` field, as an instant. What is no time is left for the server to refuse. */
export function instant(local: string): string | null {
  return local ? (new Date(local).toJSON() ?? local) : null;
}

export function localTime(instant: string | null | undefined): string {
  if (!instant) return "";
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function parts(url: string): { start: string; query: string; fragment: string } {
  const [, start = "", query = "", fragment = ""] = /^([^?#]*)\??([^#]*)(.*)$/s.exec(url.trim()) ?? [];
  return { start, query, fragment };
}

export function parameter(url: string, name: string): string {
  return new URLSearchParams(parts(url).query).get(name) ?? "";
}

/** Sets the UTM parameters that differ from those of `original`. The rest of `url` stays exactly as it is. */
function withUtm(url: string, values: Values, original: string): string {
  const changed: string[] = UTM.filter(
    (name) => values.text(name).trim() !== parameter(original, name).trim(),
  );
  if (!changed.length) return url;
  const { start, query, fragment } = parts(url);
  const kept = query.split("&").filter((pair) => pair && !changed.includes(pair.split("=")[0] ?? ""));
  const added = changed
    .filter((name) => values.optional(name))
    .map((name) => `${name}=${encodeURIComponent(values.text(name).trim())}`);
  const pairs = [...kept, ...added].join("&");
  return `${start}${pairs && "?"}${pairs}${fragment}`;
}

/** Every field that the form has, with null where it is empty. */
function fields(values: Values): Omit<Schemas["NewLink"], "url"> {
  const limit = values.optional("max_clicks");
  return {
    slug: values.optional("slug"),
    domain: values.optional("domain"),
    title: values.optional("title"),
    notes: values.optional("notes"),
    tags: list(values.text("tags"), values.all("known_tags")),
    starts_at: instant(values.text("starts_at")),
    expires_at: instant(values.text("expires_at")),
    fallback_url: values.optional("fallback_url"),
    max_clicks: limit === null ? null : Number(limit),
    password: values.text("password") || null,
    forward_query: values.checked("forward_query"),
    permanent: values.checked("permanent"),
    verify: values.checked("verify"),
    // Without it, the workspace's setting decides.
    fetch_title: values.checked("fetch_title") || undefined,
    rules: JSON.parse(values.text("rules") || "[]"),
    preview: {
      title: values.optional("preview.title"),
      description: values.optional("preview.description"),
      image_url: values.optional("preview.image_url"),
    },
  };
}

export function newLink(values: Values, url: string, original = ""): Schemas["NewLink"] {
  const tagged = (url: string): string => withUtm(url, values, original);
  const link = fields(values);
  const rules = link.rules?.map((rule) => ({
    ...rule,
    url: rule.url && tagged(rule.url),
    split: rule.split?.map((variant) => ({ ...variant, url: variant.url && tagged(variant.url) })),
  }));
  return { ...link, url: tagged(url), rules };
}

/** Only what was changed, so that a field which the form shows coarsely, such as a time, stays as it is. */
export function linkPatch(values: Values, before: Values): Schemas["LinkPatch"] {
  const read = (values: Values): Schemas["NewLink"] =>
    newLink(values, values.text("url"), values.text("url"));
  const [now, then] = [read(values), read(before)];
  const changed = Object.entries(now).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(then[name as keyof typeof then]),
  );
  return {
    ...Object.fromEntries(changed),
    ...(values.checked("remove_password") && !now.password ? { password: null } : {}),
  };
}
