// What has been sent to one webhook, and what is still to be.
import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ArrowLeft, ChevronDown, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { sentence, useAction, usePages } from "../../api/queries";
import { Button, CopyButton } from "../../ui/Button";
import { Select } from "../../ui/fields";
import { plural, When } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { Badge, Card, Rows } from "../../ui/layout";
import { Empty, Loaded, Paged, type Tone } from "../../ui/states";

const states: Record<Schemas["DeliveryState"], { label: string; tone: Tone }> = {
  pending: { label: "Pending", tone: "accent" },
  delivered: { label: "Delivered", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
};

export const REFRESH_MS = 2000;

/** `children` are the webhook's own row. */
export function Deliveries({
  webhook,
  children,
}: {
  webhook: Schemas["Webhook"];
  children: ReactNode;
}): ReactNode {
  const [search, change] = usePageState();
  const state = Object.keys(states).find((name) => name === search.state) as
    | Schemas["DeliveryState"]
    | undefined;
  const deliveries = usePages(
    ["deliveries", webhook.id, state],
    (cursor, signal) =>
      call(
        api.GET("/api/v1/webhooks/{id}/deliveries", {
          params: { path: { id: webhook.id }, query: { state, cursor, limit: 25 } },
          signal,
        }),
      ),
    REFRESH_MS,
  );
  const filter = (
    <Select
      bare
      label="State"
      value={state ?? ""}
      onChange={(event) => change({ state: event.target.value })}
    >
      <option value="">Any state</option>
      {Object.entries(states).map(([name, { label }]) => (
        <option key={name} value={name}>
          {label}
        </option>
      ))}
    </Select>
  );
  return (
    <>
      <Link
        to="."
        search={{}}
        className="-mb-2 flex items-center gap-1 self-start py-1 text-muted hover:text-ink"
      >
        <ArrowLeft className="size-4" />
        All webhooks
      </Link>
      <section aria-label="Webhook" className="card">
        <Rows>{children}</Rows>
      </section>
      <Card
        title="Deliveries"
        description="Newest first. The list refreshes by itself."
        actions={filter}
        flush
      >
        <Paged
          query={deliveries}
          empty={<Empty icon={<Send />} title={state ? `No ${state} deliveries` : "No deliveries yet"} />}
        >
          {(items) => (
            <Rows>
              {items.map((delivery) => (
                <DeliveryRow key={delivery.id} delivery={delivery} isOn={webhook.enabled} />
              ))}
            </Rows>
          )}
        </Paged>
      </Card>
    </>
  );
}

function DeliveryRow({ delivery, isOn }: { delivery: Schemas["Delivery"]; isOn: boolean }): ReactNode {
  const { id, event, state, attempts, status, error, created_at, next_attempt_at } = delivery;
  const [isOpen, setOpen] = useState(false);
  const replay = useAction(
    () => api.POST("/api/v1/deliveries/{id}/replay", byId(id)),
    "It will be sent again.",
  );
  return (
    <li className="flex flex-col gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <div className="min-w-0 flex-1 basis-44">
          <p className="flex items-center gap-2 font-medium">
            {event} <Badge tone={states[state].tone}>{states[state].label}</Badge>
          </p>
          <p className="mt-0.5 text-muted text-xs">
            <When time={created_at} /> · {attempts ? plural(attempts, "attempt") : "Not tried yet"}
            {status && !error && ` · Status ${status}`}
            {next_attempt_at && (
              <> · Next try {isOn ? <NextTry time={next_attempt_at} /> : "once the webhook is on"}</>
            )}
          </p>
          {error && <p className="wrap-anywhere mt-0.5 text-bad text-xs">{sentence(error)}</p>}
        </div>
        <div className="flex items-center gap-2">
          <Button
            variant="quiet"
            className="max-sm:-ml-2.5"
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            Payload
            <ChevronDown className={isOpen ? "rotate-180" : ""} />
          </Button>
          <Button
            disabled={!isOn}
            title={isOn ? undefined : "Turn the webhook on first"}
            busy={replay.isPending}
            onClick={() => replay.mutate()}
          >
            Replay
          </Button>
        </div>
      </div>
      {isOpen && <Payload id={id} />}
    </li>
  );
}

function NextTry({ time }: { time: string }): ReactNode {
  return Date.parse(time) - Date.now() < 60_000 ? "in a moment" : <When time={time} />;
}

function Payload({ id }: { id: string }): ReactNode {
  const payload = useQuery({
    queryKey: ["payload", id],
    queryFn: async () =>
      JSON.stringify((await call(api.GET("/api/v1/deliveries/{id}", byId(id)))).payload, null, 2),
  });
  return (
    <Loaded query={payload} rows={2}>
      {(text) => (
        <div className="rounded-lg bg-sunken text-xs">
          <div className="flex items-center justify-between gap-1 pl-3">
            <code className="wrap-anywhere text-muted">webhook-id: {id}</code>
            <CopyButton text={text} label="Copy the payload" />
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a batch of clicks is long, and keys have to scroll it */}
          <pre tabIndex={0} className="wrap-anywhere max-h-96 overflow-y-auto whitespace-pre-wrap px-3 pb-3">
            {text}
          </pre>
        </div>
      )}
    </Loaded>
  );
}
