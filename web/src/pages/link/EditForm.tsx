import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { ApiError, api, byId, call, type Schemas } from "../../api/client";
import { Form, readValues, Submit, type Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { toast } from "../../ui/toasts";
import { LinkOptions } from "../linkform/LinkOptions";
import { linkPatch } from "../linkform/values";

type Link = Schemas["Link"];

/** It follows the link as that changes elsewhere, unless something has been typed that is not saved. */
export function EditForm({ link, canEdit }: { link: Link; canEdit: boolean }): ReactNode {
  const [shown, setShown] = useState(link);
  const fields = useRef<HTMLFieldSetElement>(null);
  // The fields before any typing, and the link as the user has last been told of it.
  const before = useRef<{ version: number; values: Values; known: Link }>(undefined);
  const typed = (form: HTMLFormElement): Schemas["LinkPatch"] =>
    linkPatch(readValues(form), before.current?.values ?? readValues(form));
  useLayoutEffect(() => {
    const form = fields.current?.form as HTMLFormElement;
    if (before.current?.version !== shown.version) {
      // The fields have been replaced, and the focus would be lost with them.
      if (before.current && document.activeElement === document.body)
        form.querySelector<HTMLElement>("[type=submit]")?.focus({ preventScroll: true });
      before.current = { version: shown.version, values: readValues(form), known: shown };
    }
    if (link.version > shown.version && !Object.keys(typed(form)).length) setShown(link);
  });
  async function save(_: Values, form: HTMLFormElement): Promise<void> {
    const [body, known] = [typed(form), before.current?.known ?? shown];
    const latest = await call(api.GET("/api/v1/links/{id}", byId(link.id)));
    const clashes = (Object.keys(body) as (keyof Link)[]).filter(
      (name) => JSON.stringify(latest[name]) !== JSON.stringify(known[name]),
    );
    const [clash] = clashes;
    if (clash) {
      if (before.current)
        before.current.known = {
          ...known,
          ...Object.fromEntries(clashes.map((name) => [name, latest[name]])),
        };
      const changes = clashes.map((name) => `${name} is now ${JSON.stringify(latest[name])}`).join("; ");
      throw ApiError.inField(
        clash,
        `this link was changed meanwhile: ${changes}. Save again to overwrite that`,
      );
    }
    const params = { path: { id: link.id }, header: { "If-Match": `"${latest.version}"` } };
    setShown(await call(api.PATCH("/api/v1/links/{id}", { params, body })));
    toast("Saved.");
  }
  return (
    <Form
      label="Edit the link"
      action={save}
      className="card overflow-hidden [&>.basis-full]:px-4 [&>.basis-full]:pb-4"
    >
      <fieldset key={shown.version} ref={fields} disabled={!canEdit} className="min-w-0">
        <Fields link={shown} />
      </fieldset>
      {canEdit && (
        <div className="flex justify-end border-t p-4">
          <Submit>Save</Submit>
        </div>
      )}
    </Form>
  );
}

function Fields({ link }: { link: Link }): ReactNode {
  const [url, setUrl] = useState(link.url);
  return (
    <>
      <Input
        name="url"
        label="Destination"
        className="px-4 pt-4"
        inputMode="url"
        required
        value={url}
        onChange={(event) => setUrl(event.target.value)}
      />
      <LinkOptions link={link} url={url} />
    </>
  );
}
