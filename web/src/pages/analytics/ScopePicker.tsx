// Chooses whose clicks are shown: the workspace's, or those of a link, a tag or a domain.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, call } from "../../api/client";
import { useDomains, useTags } from "../../api/queries";
import { plural, readable } from "../../ui/format";
import { usePageState, useSettled } from "../../ui/hooks";
import { Empty, Failed, Loading } from "../../ui/states";
import type { Filters } from "./dimensions";
import { Choice, matches, Picker } from "./Picker";

const MOST_OF_A_KIND = 6;

interface Group {
  filter: "link" | "tag" | "domain";
  title: string;
  options: { value: string; name: string; detail?: string | null }[];
}

function Scopes({ text, filters, close }: { text: string; filters: Filters; close: () => void }): ReactNode {
  const [, change] = usePageState();
  const q = useSettled(text);
  const links = useQuery({
    queryKey: ["analytics", "links", q],
    queryFn: ({ signal }) =>
      call(
        api.GET("/api/v1/links", { params: { query: { q: q || undefined, limit: MOST_OF_A_KIND } }, signal }),
      ),
    placeholderData: keepPreviousData,
  });
  const tags = useTags();
  const domains = useDomains();
  const queries = [links, tags, domains];
  const failed = queries.find((query) => query.error);
  if (failed) return <Failed error={failed.error} retry={failed.refetch} />;
  if (!links.data || !tags.data || !domains.data) return <Loading />;

  // Until the answer comes, Enter must not take a link that an earlier search found.
  const isBehind = q !== text || links.isPlaceholderData;
  const found = links.data.items.filter(
    (link) => !isBehind || matches(`${link.slug} ${link.title ?? ""} ${link.url}`, text),
  );
  const groups: Group[] = [
    {
      filter: "link",
      title: "Links",
      options: found.map((link) => ({
        value: link.id,
        name: readable(link.short_url),
        detail: link.title ?? readable(link.url),
      })),
    },
    {
      filter: "tag",
      title: "Tags",
      options: tags.data
        .filter(({ name }) => matches(name, text))
        .map(({ name, links }) => ({ value: name, name, detail: plural(links, "link") })),
    },
    {
      filter: "domain",
      title: "Domains",
      options: domains.data
        .filter(({ host }) => matches(host, text))
        .map(({ host }) => ({ value: host, name: host })),
    },
  ];
  const shown = groups.filter(({ options }) => options.length);
  if (text && !shown.length) return isBehind ? <Loading /> : <Empty title="No link, tag or domain matches" />;

  function choose(scope: Filters): void {
    change({ link: undefined, tag: undefined, domain: undefined, slug: undefined, ...scope });
    close();
  }
  return (
    <>
      {!text && (
        <ul>
          <Choice
            name="All links"
            detail="The whole workspace"
            isChosen={groups.every(({ filter }) => !filters[filter])}
            onChoose={() => choose({})}
          />
        </ul>
      )}
      {shown.map(({ filter, title, options }) => (
        <div key={filter}>
          <h3 className="px-2.5 pt-3 pb-1 font-medium text-muted text-xs">{title}</h3>
          <ul>
            {options.slice(0, MOST_OF_A_KIND).map(({ value, ...option }) => (
              <Choice
                key={value}
                {...option}
                isChosen={filters[filter] === value}
                onChoose={() => choose({ [filter]: value })}
              />
            ))}
          </ul>
        </div>
      ))}
    </>
  );
}

export function ScopePicker({ filters }: { filters: Filters }): ReactNode {
  const chosen = filters.link
    ? "One link"
    : filters.tag
      ? "One tag"
      : filters.domain
        ? "One domain"
        : "All links";
  return (
    <Picker title="Scope" searchLabel="Link, tag or domain" icon={<Link2 />} chosen={chosen}>
      {(text, close) => <Scopes text={text} filters={filters} close={close} />}
    </Picker>
  );
}
