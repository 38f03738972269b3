import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, api, call, root } from "../../api/client";
import { sentence, useWaysIn } from "../../api/queries";
import { number } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Loaded } from "../../ui/states";

type Condition = "up" | "lagging" | "down";

interface Report {
  status: "ok" | "degraded" | "stopping";
  database: Condition;
  breaker?: "closed" | "open";
  replicas?: Condition[];
  valkey?: Condition;
  rabbitmq?: Condition;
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

const conditions = {
  up: ["good", "Connected"],
  lagging: ["warn", "Lagging"],
  down: ["bad", "Unreachable"],
} as const;

/** Each service that the node has, its condition, and what it means when that is not `up`. */
function servicesOf(report: Report): [string, Condition | undefined, string][] {
  const breaker = report.breaker === "open" ? " Its calls failed or were slow, so they are paused." : "";
  return [
    ["Database", report.database, `Only cached links redirect.${breaker}`],
    ...(report.replicas ?? []).map((condition, index): [string, Condition, string] => [
      `Replica ${index + 1}`,
      condition,
      "The primary answers in its place.",
    ]),
    ["Valkey", report.valkey, "Lookups go to the database, and each node counts its own rate limits."],
    ["RabbitMQ", report.rabbitmq, "Clicks go straight to the database, and events wait."],
  ];
}

export function Health({ waitingMail }: { waitingMail: number | undefined }): ReactNode {
  const health = useQuery({ queryKey: ["health"], queryFn: readHealth, refetchInterval: 15_000 });
  const warnings = useQuery({ queryKey: ["warnings"], queryFn: () => call(api.GET("/api/v1/warnings")) });
  const hasMail = useWaysIn().data?.mail;
  const messages = warnings.data?.items.map(({ message }) => sentence(message));
  return (
    <Card title="Health" description="As the node that answered sees it." flush>
      <Loaded query={health} rows={4}>
        {(report) => (
          <Rows>
            <Row title="Server">
              {health.error ? (
                <Badge tone="bad">Unreachable</Badge>
              ) : (
                <Badge tone={statuses[report.status][0]}>{statuses[report.status][1]}</Badge>
              )}
            </Row>
            {servicesOf(report).map(
              ([name, condition, effect]) =>
                condition && (
                  <Row key={name} title={name} detail={condition === "up" ? undefined : effect}>
                    {health.error ? (
                      <Badge>Unknown</Badge>
                    ) : (
                      <Badge tone={conditions[condition][0]}>{conditions[condition][1]}</Badge>
                    )}
                  </Row>
                ),
            )}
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
