// A card of rankings, one to a tab.
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { usePageState } from "../../ui/hooks";
import { Empty } from "../../ui/states";
import { type Filter, type Filters, filterNames } from "./dimensions";
import { matches, SearchDialog } from "./Picker";
import { Ranking, ranks } from "./Ranking";

const ROWS = 8;

/** Beside their neighbours, these need fewer words. */
const tabNames: Partial<Record<Filter, string>> = {
  source: "QR",
  utm_medium: "Medium",
  utm_campaign: "Campaign",
};

interface TabsProps {
  label: string;
  panelId: string;
  tabs: Filter[];
  open: Filter;
  onOpen: (tab: Filter) => void;
}

function Tabs({ label, panelId, tabs, open, onOpen }: TabsProps): ReactNode {
  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const position = buttons.indexOf(event.target as HTMLButtonElement);
    const target = { ArrowLeft: position - 1, ArrowRight: (position + 1) % tabs.length, Home: 0, End: -1 }[
      event.key
    ];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    buttons.at(target)?.focus();
    buttons.at(target)?.click();
  }
  return (
    <div role="tablist" aria-label={label} className="-mx-1 flex flex-wrap gap-0.5" onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          title={filterNames[tab]}
          aria-selected={tab === open}
          aria-controls={panelId}
          tabIndex={tab === open ? 0 : -1}
          onClick={() => onOpen(tab)}
          className="rounded-md px-1 py-1 font-medium text-muted text-xs hover:text-ink aria-selected:bg-sunken aria-selected:text-ink sm:px-2"
        >
          {tabNames[tab] ?? filterNames[tab]}
        </button>
      ))}
    </div>
  );
}

interface Props {
  /** In lower case, it is also the open tab's name in the address. */
  title: string;
  tabs: Filter[];
  stats: Schemas["Stats"];
  filters: Filters;
  /** It goes beside the ranking, and the card then takes a whole row. */
  aside?: ReactNode;
}

export function Panel({ title, tabs, stats, filters, aside }: Props): ReactNode {
  const [search, change] = usePageState();
  const [isExpanded, setExpanded] = useState(false);
  const id = useId();
  const key = title.toLowerCase();
  const open = tabs.find((tab) => tab === search[key]) ?? (tabs[0] as Filter);
  const rows = ranks(stats, open);
  const hasTabs = tabs.length > 1;

  function toggle(value: string): void {
    change({ [open]: value === filters[open] ? undefined : value });
    setExpanded(false);
  }
  const ranking = { total: stats.clicks, chosen: filters[open], onChoose: toggle };
  return (
    <section aria-label={title} className={`card flex flex-col gap-3 p-4 ${aside ? "md:col-span-2" : ""}`}>
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <h2 className="font-semibold text-base">{title}</h2>
        {hasTabs && (
          <Tabs
            label={title}
            panelId={id}
            tabs={tabs}
            open={open}
            onOpen={(tab) => change({ [key]: tab === tabs[0] ? undefined : tab }, { replace: true })}
          />
        )}
      </div>
      <div
        className={aside ? "grid grid-cols-1 gap-x-8 gap-y-3 md:grid-cols-[3fr_minmax(0,2fr)]" : undefined}
      >
        {aside && <div className="self-center">{aside}</div>}
        <div id={id} {...(hasTabs && { role: "tabpanel", "aria-label": filterNames[open] })}>
          {rows.length ? (
            <Ranking rows={rows.slice(0, ROWS)} {...ranking} />
          ) : (
            <Empty title="Nothing to rank" />
          )}
          {rows.length > ROWS && (
            <Button
              variant="quiet"
              aria-haspopup="dialog"
              className="mt-1 -mb-2 w-full"
              onClick={() => setExpanded(true)}
            >
              Show more
            </Button>
          )}
        </div>
      </div>
      {isExpanded && (
        <SearchDialog
          title={`Clicks by ${filterNames[open].replace(/^[A-Z][a-z]+/, (word) => word.toLowerCase())}`}
          searchLabel="Search these rows"
          onClose={() => setExpanded(false)}
        >
          {(text) => {
            const found = rows.filter(({ name, detail }) => matches(`${name} ${detail ?? ""}`, text));
            return found.length ? <Ranking rows={found} {...ranking} /> : <Empty title="No row matches" />;
          }}
        </SearchDialog>
      )}
    </section>
  );
}
