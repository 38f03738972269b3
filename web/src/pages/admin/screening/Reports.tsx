// The review queue. A destination is never a live link here, since it may be an attack.
import { CornerDownRight, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../../api/client";
import { usePages } from "../../../api/queries";
import { Button } from "../../../ui/Button";
import { plural, When } from "../../../ui/format";
import { Badge, Card, Rows } from "../../../ui/layout";
import { Empty, Paged } from "../../../ui/states";
import { label } from "../../audit/wording";
import { FlagLine } from "../../links/flags";
import { LinkHeading } from "../LinkRow";
import { FlaggedLinks } from "./FlaggedLinks";
import { useMaker } from "./makers";
import { RulingMenu, useRuling } from "./rulings";

export function Reports(): ReactNode {
  const queue = usePages(["admin", "reports"], (cursor, signal) =>
    call(api.GET("/api/v1/admin/reports", { params: { query: { cursor } }, signal })),
  );
  return (
    <>
      <Card
        title="Review queue"
        description="Links that visitors have reported. A report changes nothing until you decide."
        flush
      >
        <Paged query={queue} empty={<Empty icon={<Inbox />} title="No report is waiting" />}>
          {(items) => (
            <Rows>
              {items.map((item) => (
                <Reported key={item.link.id} {...item} />
              ))}
            </Rows>
          )}
        </Paged>
      </Card>
      <FlaggedLinks />
    </>
  );
}

/** A rule may send only some visitors somewhere bad. */
function destinationsOf({ url, fallback_url, rules }: Schemas["Link"]): string[] {
  const ruled = rules.flatMap((rule) => [rule.url, ...(rule.split ?? []).map((share) => share.url)]);
  return [...new Set([url, ...ruled, fallback_url])].filter((url) => typeof url === "string");
}

const decisions = [
  ["block", "danger"],
  ["warn", "secondary"],
  ["dismiss", "secondary"],
] as const;

function Reported({ link, reports }: Schemas["ReportedLink"]): ReactNode {
  const maker = useMaker(link);
  const decide = useRuling(link);
  return (
    <li className="flex flex-col gap-3 p-4">
      <div>
        <LinkHeading link={link} />
        {destinationsOf(link).map((url) => (
          <p key={url} className="mt-1 flex gap-1.5 text-xs">
            <CornerDownRight className="mt-0.5 size-3 shrink-0 text-muted" />
            <code className="wrap-anywhere min-w-0 select-all">{url}</code>
          </p>
        ))}
        <p className="wrap-anywhere mt-1 text-muted text-xs">
          Made <When time={link.created_at} />
          {maker && ` by ${maker}`} · {plural(link.clicks, "click")} · {plural(reports.length, "report")}
        </p>
        <FlagLine flag={link.flag} />
      </div>
      <div className="divide-y rounded-lg bg-page px-3">
        {reports.map(({ reason, note, created_at }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: reports have no id, and are only added at the end
          <div key={index} className="py-2">
            <p className="flex items-center gap-2 text-muted text-xs">
              <Badge tone="warn">{label(reason)}</Badge> <When time={created_at} />
            </p>
            {note && (
              <p dir="auto" className="wrap-anywhere mt-1 whitespace-pre-line">
                {note}
              </p>
            )}
          </div>
        ))}
      </div>
      <div className="flex flex-wrap items-center gap-2">
        {decisions.map(([ruling, variant]) => (
          <Button
            key={ruling}
            variant={variant}
            busy={decide.isPending && decide.variables === ruling}
            onClick={() => decide.mutate(ruling)}
          >
            {label(ruling)}
          </Button>
        ))}
        <RulingMenu link={link} hasButtons />
      </div>
    </li>
  );
}
