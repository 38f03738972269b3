import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, call, type Schemas } from "../../api/client";
import { sentence, useDomains } from "../../api/queries";
import { Input, Select } from "../../ui/fields";
import { useSettled } from "../../ui/hooks";

/** A domain and a slug, and whether they are free. `link` is the one that is being renamed. */
export function SlugFields({
  link,
  isRequired = Boolean(link),
}: {
  link?: Schemas["Link"];
  isRequired?: boolean;
}): ReactNode {
  const domains = useDomains();
  const active = (domains.data ?? [])
    .filter((domain) => domain.status === "active")
    .map((domain) => domain.host)
    .reverse();
  const hosts = [...new Set([...active, ...(link ? [link.domain] : [])])];
  const [typed, setTyped] = useState({ slug: link?.slug ?? "", domain: link?.domain });
  const settled = useSettled(typed);
  const query = { slug: settled.slug.trim(), domain: settled.domain };
  const isOwn = [...(link ? [link, ...link.aliases] : [])].some(
    (name) => name.slug.toLowerCase() === query.slug.toLowerCase() && name.domain === query.domain,
  );
  const { data } = useQuery({
    queryKey: ["slug", query],
    queryFn: ({ signal }) => call(api.GET("/api/v1/slugs/check", { params: { query }, signal })),
    enabled: Boolean(query.slug) && !isOwn,
  });
  const usual = link
    ? "If you change it, the old one goes on working."
    : isRequired
      ? "Letters, digits, emoji and - _ . ~ /"
      : "Leave it empty for a generated code.";
  const verdict = data?.available ? (
    <span className="text-good">It is free.</span>
  ) : (
    data?.reason && <span className="text-bad">{sentence(data.reason)}</span>
  );
  return (
    <>
      <Select
        name="domain"
        label="Domain"
        hint={domains.error && `The domains could not be loaded. ${sentence(domains.error.message)}`}
        value={typed.domain ?? hosts[0] ?? ""}
        onChange={(event) => setTyped({ ...typed, domain: event.target.value })}
      >
        {hosts.map((host) => (
          <option key={host}>{host}</option>
        ))}
      </Select>
      <Input
        name="slug"
        label="Slug"
        required={isRequired}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        value={typed.slug}
        onChange={(event) => setTyped({ ...typed, slug: event.target.value })}
        hint={<span aria-live="polite">{(settled === typed && !isOwn && verdict) || usual}</span>}
      />
    </>
  );
}
