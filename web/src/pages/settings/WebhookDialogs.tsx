import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { CopyBox } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Choices, Input } from "../../ui/fields";
import { readable } from "../../ui/format";
import { Note } from "../../ui/states";
import { type Closable, Outcome, Step } from "./dialogs";

type EventType = Schemas["EventType"];
type Props = Closable & { webhook: Schemas["Webhook"] };

const meanings: Record<EventType, string> = {
  "url.created": "A link is made",
  "url.updated": "A link is edited or restored",
  "url.deleted": "A link is deleted or erased",
  "url.expired": "A link expires or is used up",
  "url.clicked": "Links are visited; clicks come in batches",
};

const usual: EventType[] = ["url.created", "url.updated", "url.deleted", "url.expired"];

function read(values: Values): Schemas["NewWebhook"] {
  return { url: values.text("url").trim(), events: values.all("events") as EventType[] };
}

function Fields({ webhook }: Partial<Props>): ReactNode {
  return (
    <>
      <Input
        name="url"
        label="Endpoint URL"
        placeholder="https://example.com/hooks/brevi"
        defaultValue={webhook?.url}
        inputMode="url"
        autoCapitalize="none"
        autoComplete="off"
        spellCheck={false}
        required
      />
      <Choices
        name="events"
        label="Events"
        options={Object.entries(meanings)}
        initial={webhook?.events ?? usual}
      />
    </>
  );
}

export function NewWebhook({ onClose }: Closable): ReactNode {
  return (
    <Dialog title="New webhook" onClose={onClose}>
      <Step
        submit="Create webhook"
        action={(values) => call(api.POST("/api/v1/webhooks", { body: read(values) }))}
        onClose={onClose}
        next={({ secret }) => (
          <Outcome onClose={onClose}>
            <Note tone="warn">Copy the secret now. It is not shown again.</Note>
            <CopyBox text={secret} label="Copy the secret" />
            <p className="text-muted">
              Requests are signed with it as Standard Webhooks specifies, so any library for that can check
              them.
            </p>
          </Outcome>
        )}
      >
        <Fields />
      </Step>
    </Dialog>
  );
}

export function EditWebhook({ webhook, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title="Edit the webhook"
      submit="Save"
      onClose={onClose}
      action={(values) => api.PATCH("/api/v1/webhooks/{id}", { ...byId(webhook.id), body: read(values) })}
    >
      <Fields webhook={webhook} />
    </FormDialog>
  );
}

export function DeleteWebhook({ webhook, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title="Delete this webhook?"
      submit="Delete"
      variant="danger"
      onClose={onClose}
      action={() => api.DELETE("/api/v1/webhooks/{id}", byId(webhook.id))}
    >
      <p className="wrap-anywhere">
        Nothing more is sent to{" "}
        <bdi dir="ltr" className="font-semibold">
          {readable(webhook.url)}
        </bdi>
        , and its secret and deliveries are gone for good.
      </p>
    </FormDialog>
  );
}
