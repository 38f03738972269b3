// The feeds and outside services that the settings turn on.
import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { api, type Schemas } from "../../../api/client";
import { sentence, useAction } from "../../../api/queries";
import { Button } from "../../../ui/Button";
import { number, plural, When } from "../../../ui/format";
import { Badge, Card, Row, Rows } from "../../../ui/layout";

function Source({
  name,
  error,
  children,
}: {
  name: string;
  error: string | null;
  children: ReactNode;
}): ReactNode {
  return (
    <Row
      title={name}
      detail={
        <>
          {children}
          {error && <p className="mt-0.5 text-bad">{sentence(error)}</p>}
        </>
      }
    >
      {error && <Badge tone="bad">Failing</Badge>}
    </Row>
  );
}

export function Feeds({ feeds }: { feeds: Schemas["Feed"][] }): ReactNode {
  const refresh = useAction(
    () => api.POST("/api/v1/admin/screening/refresh"),
    "The feeds were tried again. A URL is downloaded at most every five minutes.",
  );
  return (
    <Card
      title="Threat feeds"
      description="Lists of hosts and URLs to block. One that fails keeps its last good list."
      flush
      actions={
        feeds.length > 0 && (
          <Button icon={<RefreshCw />} busy={refresh.isPending} onClick={() => refresh.mutate()}>
            Load again
          </Button>
        )
      }
    >
      {!feeds.length && (
        <p className="p-4 text-muted">
          There are none. Set <code>BREVI_THREAT_FEEDS</code> to their files or URLs, and restart.
        </p>
      )}
      <Rows>
        {feeds.map(({ name, entries, skipped, loaded_at, error }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two feeds can have one name
          <Source key={index} name={name} error={error}>
            {loaded_at ? (
              <>
                {number(entries)} {entries === 1 ? "entry" : "entries"} · {plural(skipped, "line")} skipped ·
                loaded <When time={loaded_at} />
              </>
            ) : (
              "Never loaded"
            )}
          </Source>
        ))}
      </Rows>
    </Card>
  );
}

const serviceNames: Partial<Record<Schemas["FlagSource"], string>> = {
  safe_browsing: "Google Safe Browsing",
  virustotal: "VirusTotal",
};

export function Services({ services }: { services: Schemas["ScreeningService"][] }): ReactNode {
  return (
    <Card
      title="Outside services"
      description="They are asked about destinations, within a daily quota."
      flush
    >
      {!services.length && (
        <p className="p-4 text-muted">
          There are none. Set <code>BREVI_SAFE_BROWSING_KEY</code> or <code>BREVI_VIRUSTOTAL_KEY</code>, and
          restart. Their free keys are for non-commercial use only.
        </p>
      )}
      <Rows>
        {services.map(({ service, requests_today, requests_a_day, error }) => (
          <Source key={service} name={serviceNames[service] ?? service} error={error}>
            {number(requests_today)} of {plural(requests_a_day, "request")} used since 00:00 UTC
          </Source>
        ))}
      </Rows>
    </Card>
  );
}
