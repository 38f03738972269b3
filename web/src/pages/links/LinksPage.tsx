import { Link } from "@tanstack/react-router";
import { Link2, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { Button } from "../../ui/Button";
import { usePageState } from "../../ui/hooks";
import { PageTitle } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { BulkBar } from "./BulkBar";
import { Filters } from "./Filters";
import { LinkRow } from "./LinkRow";
import { NewLink } from "./NewLink";
import { useSparklines } from "./Sparkline";

export function LinksPage(): ReactNode {
  const canEdit = useMe().can("links:write");
  const [{ q, tag, domain, status, broken, sort }, change] = usePageState();
  const query = {
    q,
    tag,
    domain,
    status: status as Schemas["Status"],
    broken: broken ? broken === "true" : undefined,
    sort: sort as "clicks",
  };
  const links = usePages(["links", query], (cursor, signal) =>
    call(api.GET("/api/v1/links", { params: { query: { ...query, cursor } }, signal })),
  );
  const sparklines = useSparklines(links.data ?? []);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const chosen = links.data?.filter((link) => ticked.has(link.id)) ?? [];
  const toggle = (id: string): void =>
    setTicked(new Set(ticked.has(id) ? [...ticked].filter((other) => other !== id) : [...ticked, id]));
  const empty =
    q || tag || domain || status || broken ? (
      <Empty icon={<SearchX />} title="No link matches">
        <Button onClick={() => change({ q: "", tag: "", domain: "", status: "", broken: "" })}>
          Clear the filters
        </Button>
      </Empty>
    ) : (
      <Empty icon={<Link2 />} title="No links yet">
        {canEdit ? "Paste a URL above and press Enter." : "This workspace's links will show here."}
        {canEdit && (
          <Link to="/transfer" className="link">
            Import from a file or another shortener
          </Link>
        )}
      </Empty>
    );
  return (
    <>
      <PageTitle title="Links" />
      {canEdit && <NewLink />}
      <Filters />
      <section aria-label="Links" className="card">
        <Paged query={links} empty={empty}>
          {(items) => (
            <>
              {canEdit && (
                <BulkBar
                  chosen={chosen}
                  count={items.length}
                  onAll={(isAll) => setTicked(new Set(isAll ? items.map((link) => link.id) : []))}
                />
              )}
              <ul className="divide-y">
                {items.map((link) => (
                  <LinkRow
                    key={link.id}
                    link={link}
                    days={sparklines[link.id]}
                    isTicked={ticked.has(link.id)}
                    onTick={canEdit ? toggle : undefined}
                  />
                ))}
              </ul>
            </>
          )}
        </Paged>
      </section>
    </>
  );
}
