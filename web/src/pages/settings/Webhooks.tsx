import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Pause, Pencil, Play, Plus, Trash2, Webhook as WebhookIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { buttonClass } from "../../ui/Button";
import { readable } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Menu, MenuDivider, MenuItem } from "../../ui/Menu";
import { Empty, Loaded, Note } from "../../ui/states";
import { Deliveries, REFRESH_MS } from "./Deliveries";
import { DialogButton } from "./dialogs";
import { DeleteWebhook, EditWebhook, NewWebhook } from "./WebhookDialogs";

type Webhook = Schemas["Webhook"];

export function Webhooks(): ReactNode {
  const [{ webhook: id }] = usePageState();
  const webhooks = useQuery({
    queryKey: ["webhooks"],
    queryFn: async () => (await call(api.GET("/api/v1/webhooks"))).items,
    // A delivery that fails may turn its webhook off.
    refetchInterval: id ? REFRESH_MS : false,
  });
  const opened = webhooks.data?.find((webhook) => webhook.id === id);
  if (opened)
    return (
      <Deliveries key={opened.id} webhook={opened}>
        <WebhookRow webhook={opened} />
      </Deliveries>
    );
  return (
    <Card
      title="Webhooks"
      description="Brevi posts what happens to this workspace's links to endpoints of yours."
      flush
      actions={
        <DialogButton variant="primary" icon={<Plus />} dialog={(close) => <NewWebhook onClose={close} />}>
          New webhook
        </DialogButton>
      }
    >
      <Loaded query={webhooks}>
        {(items) =>
          items.length ? (
            <Rows>
              {items.map((webhook) => (
                <WebhookRow key={webhook.id} webhook={webhook}>
                  <Link
                    to="."
                    search={{ webhook: webhook.id }}
                    aria-label={`Deliveries to ${readable(webhook.url)}`}
                    className={buttonClass()}
                  >
                    Deliveries
                  </Link>
                </WebhookRow>
              ))}
            </Rows>
          ) : (
            <Empty icon={<WebhookIcon />} title="No webhooks yet">
              Make one to tell another app of new links and clicks.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function WebhookRow({ webhook, children }: { webhook: Webhook; children?: ReactNode }): ReactNode {
  const { id, url, events, enabled, disabled_reason } = webhook;
  const [dialog, setDialog] = useState<"edit" | "delete">();
  const onClose = (): void => setDialog(undefined);
  const turn = useAction((enabled: boolean) =>
    api.PATCH("/api/v1/webhooks/{id}", { ...byId(id), body: { enabled } }),
  );
  const title = (
    <bdi dir="ltr" title={url} className="line-clamp-2">
      {readable(url)}
    </bdi>
  );
  const detail = (
    <div className="mt-1.5 flex flex-col gap-2">
      <div className="flex flex-wrap gap-1">
        <Badge tone={enabled ? "good" : "warn"}>{enabled ? "On" : "Off"}</Badge>
        {events.map((event) => (
          <Badge key={event}>{event}</Badge>
        ))}
      </div>
      {disabled_reason && (
        <Note tone="warn">
          Brevi turned it off, because {disabled_reason}. Once that works, turn it on and replay what failed.
        </Note>
      )}
      {!enabled && <p>While it is off, link events wait and clicks are not collected.</p>}
    </div>
  );
  return (
    <Row title={title} detail={detail}>
      {children}
      <Menu label={`Manage ${readable(url)}`}>
        <MenuItem icon={<Pencil />} onSelect={() => setDialog("edit")}>
          Edit
        </MenuItem>
        <MenuItem icon={enabled ? <Pause /> : <Play />} onSelect={() => turn.mutate(!enabled)}>
          {enabled ? "Turn off" : "Turn on"}
        </MenuItem>
        <MenuDivider />
        <MenuItem danger icon={<Trash2 />} onSelect={() => setDialog("delete")}>
          Delete
        </MenuItem>
      </Menu>
      {dialog === "edit" && <EditWebhook webhook={webhook} onClose={onClose} />}
      {dialog === "delete" && <DeleteWebhook webhook={webhook} onClose={onClose} />}
    </Row>
  );
}
