import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, api, call, root } from "../../api/client";
import { sentence, useWaysIn } from "../../api/queries";
import { number } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Loaded } from "../../ui/states";

type Condition = "up" | "lagging" | "down";

type Service = "database" | "valkey" | "rabbitmq" | `replica-${number}`;

interface Report {
  status: "ok" | "degraded" | "stopping";
  database: Condition;
  breaker?: "closed" | "open";
  /** Left out, with all that follows, while the database cannot say who is an admin. */
  latency_ms?: Record<string, number | null>;
  valkey?: Condition;
  rabbitmq?: Condition;
  [replica: `replica-${number}`]: Condition;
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

/** The key and the name of each service that the node may have, and what it means when that is not `up`. */
function servicesOf(report: Report): [Service, string, string][] {
  const breaker = report.breaker === "open" ? " Its calls failed or were slow, so they are paused." : "";
  const replicas = Object.keys(report).filter((key) => key.startsWith("replica-"));
  return [
    ["database", "Database", `Only cached links redirect.${breaker}`],
    ...replicas.map((_, index): [Service, string, string] => [
      `replica-${index + 1}`,
      `Replica ${index + 1}`,
      "The primary answers in its place.",
    ]),
    ["valkey", "Valkey", "Lookups go to the database, and each node counts its own rate limits."],
    ["rabbitmq", "RabbitMQ", "Clicks go straight to the database, and events wait."],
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
            {servicesOf(report).map(([key, name, effect]) => {
              const [condition, latency] = [report[key], report.latency_ms?.[key]?.toFixed(1)];
              return (
                condition && (
                  <Row
                    key={name}
                    title={name}
                    detail={condition === "up" ? latency && `Answers in ${latency} ms.` : effect}
                  >
                    {health.error ? (
                      <Badge>Unknown</Badge>
                    ) : (
                      <Badge tone={conditions[condition][0]}>{conditions[condition][1]}</Badge>
                    )}
                  </Row>
                )
              );
            })}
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
