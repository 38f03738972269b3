import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { Form, readValues, Submit, type Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { toast } from "../../ui/toasts";
import { LinkOptions } from "../linkform/LinkOptions";
import { linkPatch } from "../linkform/values";

/** It follows the link as that changes elsewhere, unless something has been typed that is not saved. */
export function EditForm({ link, canEdit }: { link: Schemas["Link"]; canEdit: boolean }): ReactNode {
  const [shown, setShown] = useState(link);
  const fields = useRef<HTMLFieldSetElement>(null);
  const before = useRef<{ version: number; values: Values }>(undefined);
  const typed = (form: HTMLFormElement): Schemas["LinkPatch"] =>
    linkPatch(readValues(form), before.current?.values ?? readValues(form));
  useLayoutEffect(() => {
    const form = fields.current?.form as HTMLFormElement;
    if (before.current?.version !== shown.version)
      before.current = { version: shown.version, values: readValues(form) };
    if (link.version > shown.version && !Object.keys(typed(form)).length) setShown(link);
  });
  async function save(_: Values, form: HTMLFormElement): Promise<void> {
    setShown(await call(api.PATCH("/api/v1/links/{id}", { ...byId(link.id), body: typed(form) })));
    toast("Saved.");
  }
  return (
    <Form
      label="Edit the link"
      action={save}
      className="card overflow-hidden [&>.basis-full]:px-4 [&>.basis-full]:pb-4"
    >
      <fieldset key={shown.version} ref={fields} disabled={!canEdit} className="min-w-0">
        <Input
          name="url"
          label="Destination"
          className="px-4 pt-4"
          inputMode="url"
          required
          defaultValue={shown.url}
        />
        <LinkOptions link={shown} />
      </fieldset>
      {canEdit && (
        <div className="flex justify-end border-t p-4">
          <Submit>Save</Submit>
        </div>
      )}
    </Form>
  );
}
