import { Hourglass, KeyRound, Split, Timer } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { dateTime, plural } from "../../ui/format";
import { Badge } from "../../ui/layout";
import type { Tone } from "../../ui/states";
import { levels } from "./flags";

export const statuses: Record<Schemas["Status"], { label: string; tone: Tone }> = {
  active: { label: "Active", tone: "good" },
  scheduled: { label: "Scheduled", tone: "accent" },
  expired: { label: "Expired", tone: "warn" },
  used_up: { label: "Used up", tone: "warn" },
  disabled: { label: "Disabled", tone: "plain" },
  blocked: levels.blocked,
  deleted: { label: "Deleted", tone: "bad" },
};

/** Nothing, for a link that is active and has no warning. */
export function StatusBadges({ link: { status, flag } }: { link: Schemas["Link"] }): ReactNode {
  return (
    <>
      {status !== "active" && <Badge tone={statuses[status].tone}>{statuses[status].label}</Badge>}
      {flag?.level === "warned" && <Badge tone={levels.warned.tone}>{levels.warned.label}</Badge>}
    </>
  );
}

/** What sets a link apart from one that simply redirects. */
export function Marks({ link }: { link: Schemas["Link"] }): ReactNode {
  const marks = [
    [KeyRound, link.has_password && "Has a password"],
    [Split, link.rules.length > 0 && plural(link.rules.length, "rule")],
    [Hourglass, link.visits_left && `${plural(link.visits_left, "visit")} left`],
    [Timer, link.expires_at && link.status !== "expired" && `Expires ${dateTime(link.expires_at)}`],
  ] as const;
  return (
    <>
      <StatusBadges link={link} />
      {link.domain_removed && <Badge tone="bad">Domain removed</Badge>}
      {link.broken && (
        <span title={`Its destination ${link.broken.reason}.`}>
          <Badge tone="bad">Broken</Badge>
        </span>
      )}
      {marks.map(([Icon, text]) =>
        text ? (
          <span key={text} role="img" aria-label={text} title={text}>
            <Icon className="size-3.5 text-muted" />
          </span>
        ) : null,
      )}
    </>
  );
}
