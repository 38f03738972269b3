import { useQuery } from "@tanstack/react-query";
import { Megaphone, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, api, call, type Schemas } from "../../api/client";
import { useAction, useMe } from "../../api/queries";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { Card, Row, Rows } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { type Closable, DialogButton } from "./dialogs";

type Preset = Schemas["UtmPreset"];

const fields = [
  ["utm_source", "Source"],
  ["utm_medium", "Medium"],
  ["utm_campaign", "Campaign"],
  ["utm_term", "Term"],
  ["utm_content", "Content"],
] as const;

function save({ name, parameters }: Preset): Promise<unknown> {
  return api.PUT("/api/v1/utm-presets/{name}", { params: { path: { name } }, body: parameters });
}

export function UtmPresets(): ReactNode {
  const canWrite = useMe().can("links:write");
  const presets = useQuery({
    queryKey: ["settings", "utm presets"],
    queryFn: async () => (await call(api.GET("/api/v1/utm-presets"))).items,
  });
  const restore = useAction(save);
  const remove = useAction(async (preset: Preset) => {
    await api.DELETE("/api/v1/utm-presets/{name}", { params: { path: { name: preset.name } } });
    toast(`Deleted ${preset.name}.`, { action: { label: "Undo", run: () => restore.mutate(preset) } });
  });
  const row = (preset: Preset): ReactNode => (
    <Row key={preset.name} title={preset.name} detail={<Parameters values={preset.parameters} />}>
      {canWrite && (
        <div className="-mr-2 flex">
          <DialogButton
            variant="quiet"
            aria-label={`Edit ${preset.name}`}
            icon={<Pencil />}
            dialog={(close) => <Editor preset={preset} onClose={close} />}
          />
          <Button
            variant="quiet"
            aria-label={`Delete ${preset.name}`}
            icon={<Trash2 />}
            onClick={() => remove.mutate(preset)}
          />
        </div>
      )}
    </Row>
  );
  return (
    <Card
      title="UTM presets"
      description="Campaign parameters to add to a new link in one go."
      flush
      actions={
        canWrite && (
          <DialogButton
            icon={<Plus />}
            dialog={(close) => <Editor existing={presets.data} onClose={close} />}
          >
            New preset
          </DialogButton>
        )
      }
    >
      <Loaded query={presets}>
        {(items) =>
          items.length ? <Rows>{items.map(row)}</Rows> : <Empty icon={<Megaphone />} title="No presets yet" />
        }
      </Loaded>
    </Card>
  );
}

function Parameters({ values }: { values: Schemas["Utm"] }): ReactNode {
  return (
    <div className="flex flex-wrap gap-x-3 gap-y-0.5">
      {fields.map(
        ([field, label]) =>
          values[field] && (
            <span key={field}>
              {label} <bdi className="text-ink">{values[field]}</bdi>
            </span>
          ),
      )}
    </div>
  );
}

function Editor({
  preset,
  existing,
  onClose,
}: Closable & { preset?: Preset; existing?: Preset[] }): ReactNode {
  async function action(values: Values): Promise<void> {
    const name = preset?.name ?? values.text("name").trim();
    // The API would replace the other one without a word.
    if (existing?.some((other) => other.name === name)) {
      throw ApiError.inField("name", "there is a preset of this name already");
    }
    await save({
      name,
      parameters: Object.fromEntries(fields.map(([field]) => [field, values.optional(field)])),
    });
  }
  return (
    <FormDialog
      title={preset ? `Edit ${preset.name}` : "New UTM preset"}
      submit="Save"
      action={action}
      onClose={onClose}
    >
      {!preset && (
        <Input
          name="name"
          label="Name"
          hint="Small letters, digits and hyphens."
          pattern=".*\w.*"
          autoCapitalize="none"
          autoComplete="off"
          required
        />
      )}
      <div className="grid grid-cols-2 gap-4">
        {fields.map(([field, label]) => (
          <Input
            key={field}
            name={field}
            label={label}
            defaultValue={preset?.parameters[field] ?? ""}
            dir="auto"
            autoCapitalize="none"
            className={field === "utm_campaign" ? "col-span-2" : ""}
          />
        ))}
      </div>
    </FormDialog>
  );
}
