import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, call, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/fields";
import { parameter, UTM } from "./values";

const fields = {
  utm_source: ["Source", "newsletter"],
  utm_medium: ["Medium", "email"],
  utm_campaign: ["Campaign", "spring-sale"],
  utm_term: ["Term", ""],
  utm_content: ["Content", ""],
} as const;

/** A field shows what `url` has, until it is edited. */
export function UtmFields({ url }: { url: string }): ReactNode {
  const [edits, setEdits] = useState<Schemas["Utm"]>({});
  const values = Object.fromEntries(UTM.map((name) => [name, edits[name] ?? parameter(url, name)]));
  const [isSaving, setSaving] = useState(false);
  const presets =
    useQuery({ queryKey: ["link presets"], queryFn: () => call(api.GET("/api/v1/utm-presets")) }).data
      ?.items ?? [];
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-3">
        {UTM.map((name) => (
          <Input
            key={name}
            name={name}
            label={fields[name][0]}
            placeholder={fields[name][1]}
            autoCapitalize="none"
            value={values[name] ?? ""}
            onChange={(event) => setEdits({ ...edits, [name]: event.target.value })}
          />
        ))}
      </div>
      <div className="flex flex-wrap items-center gap-2">
        {presets.length > 0 && <span className="text-muted">Presets</span>}
        {presets.map(({ name, parameters }) => (
          <Button
            key={name}
            className="max-w-48"
            onClick={() => setEdits(Object.fromEntries(UTM.map((name) => [name, parameters[name] ?? ""])))}
          >
            <span className="truncate">{name}</span>
          </Button>
        ))}
        <Button
          variant="quiet"
          disabled={!Object.values(values).some(Boolean)}
          onClick={() => setSaving(true)}
        >
          Save as a preset
        </Button>
      </div>
      {isSaving && (
        <FormDialog
          title="Save as a preset"
          submit="Save"
          onClose={() => setSaving(false)}
          action={(form) =>
            api.PUT("/api/v1/utm-presets/{name}", {
              params: { path: { name: form.text("name") } },
              body: values,
            })
          }
        >
          <Input name="name" label="Name" required />
        </FormDialog>
      )}
    </>
  );
}
