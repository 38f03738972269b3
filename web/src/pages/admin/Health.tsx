import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, api, call, root } from "../../api/client";
import { sentence, useWaysIn } from "../../api/queries";
import { number } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Loaded } from "../../ui/states";

interface Report {
  status: "ok" | "degraded" | "stopping";
  database: "up" | "down";
}

/** A node that is unwell answers 503 with its report, which `send` would take for a failure. */
async function readHealth(): Promise<Report> {
  const response = await fetch(`${root}/health`).catch(() => undefined);
  const report = await response?.json().catch(() => undefined);
  if (!report?.status) throw new ApiError(response?.status ?? 0);
  return report;
}

const statuses = {
  ok: ["good", "Healthy"],
  degraded: ["bad", "Degraded"],
  stopping: ["warn", "Stopping"],
} as const;

export function Health({ waitingMail }: { waitingMail: number | undefined }): ReactNode {
  const health = useQuery({ queryKey: ["health"], queryFn: readHealth, refetchInterval: 15_000 });
  const warnings = useQuery({ queryKey: ["warnings"], queryFn: () => call(api.GET("/api/v1/warnings")) });
  const hasMail = useWaysIn().data?.mail;
  const messages = warnings.data?.items.map(({ message }) => sentence(message));
  return (
    <Card title="Health" description="As the node that answered sees it." flush>
      <Loaded query={health} rows={4}>
        {({ status, database }) => (
          <Rows>
            <Row title="Server">
              {health.error ? (
                <Badge tone="bad">Unreachable</Badge>
              ) : (
                <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge>
              )}
            </Row>
            <Row title="Database">
              {health.error ? (
                <Badge>Unknown</Badge>
              ) : (
                <Badge tone={database === "up" ? "good" : "bad"}>
                  {database === "up" ? "Connected" : "Unreachable"}
                </Badge>
              )}
            </Row>
            {hasMail === false && (
              <Row
                title="Mail"
                detail={
                  <>
                    Without <code>BREVI_SMTP_URL</code>, you pass on invitations and reset links yourself.
                  </>
                }
              >
                <Badge>Not set up</Badge>
              </Row>
            )}
            {hasMail && waitingMail !== undefined && (
              <Row title="Mail">
                <Badge tone={waitingMail ? "warn" : "good"}>
                  {waitingMail ? `${number(waitingMail)} waiting` : "None waiting"}
                </Badge>
              </Row>
            )}
            <Row
              title="Warnings"
              detail={warnings.error ? sentence(warnings.error.message) : messages?.join(" ")}
            >
              {messages ? (
                <Badge tone={messages.length ? "warn" : "good"}>{messages.length || "None"}</Badge>
              ) : (
                <Badge>Unknown</Badge>
              )}
            </Row>
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}
