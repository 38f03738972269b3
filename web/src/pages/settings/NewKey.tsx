import type { ReactNode } from "react";
import { api, call, root, type Schemas } from "../../api/client";
import { useMe } from "../../api/queries";
import { CopyBox } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Checkbox, Choices, Input, Select } from "../../ui/fields";
import { Note } from "../../ui/states";
import { type Closable, Outcome, Step } from "./dialogs";

type Permission = Schemas["Permission"];

const meanings: Record<Permission, string> = {
  "links:read": "List and read links",
  "links:write": "Make, edit and delete links",
  "stats:read": "Read statistics and clicks",
  "workspace:manage": "Manage members, domains and webhooks, and erase links",
  "account:manage": "Manage your keys, sessions and workspaces",
  "instance:read": "Read the links and statistics of every workspace",
  "instance:admin": "Everything that an admin can do",
};

const usual: Permission[] = ["links:read", "links:write", "stats:read"];

function create(values: Values): Promise<Schemas["NewKey"]> {
  const days = Number(values.text("expires_at"));
  const expires_at = days ? new Date(Date.now() + days * 86_400_000).toISOString() : null;
  return call(
    api.POST("/api/v1/keys", {
      body: {
        name: values.text("name"),
        scopes: values.all("scopes") as Permission[],
        expires_at,
        timed_signatures: values.checked("timed_signatures"),
      },
    }),
  );
}

/** A call that the key's scopes allow. */
function example({ key, scopes }: Schemas["NewKey"]): string {
  const curl = (path: string, ...options: string[]): string =>
    [`curl ${root}/api/v1/${path}`, `-H 'Authorization: Bearer ${key}'`, ...options].join(" \\\n  ");
  if (scopes.includes("links:write"))
    return curl("links", "-H 'Content-Type: application/json'", `-d '{"url": "https://example.com"}'`);
  if (scopes.includes("links:read")) return curl("links");
  return curl(scopes.includes("stats:read") ? "stats" : "me");
}

export function NewKey({ onClose }: Closable): ReactNode {
  const { workspace, permissions } = useMe();
  return (
    <Dialog title="New API key" onClose={onClose}>
      <Step
        submit="Create key"
        action={create}
        onClose={onClose}
        next={(made) => <ShownOnce made={made} onClose={onClose} />}
      >
        <Input
          name="name"
          label="Name"
          hint={`What it is for. It will work in ${workspace.name}.`}
          dir="auto"
          autoComplete="off"
          required
        />
        <Choices
          name="scopes"
          label="Scopes"
          options={permissions.map((scope) => [scope, meanings[scope]])}
          initial={usual}
        />
        <Select name="expires_at" label="Expires">
          <option value="">Never</option>
          {[7, 30, 90, 365].map((days) => (
            <option key={days} value={days}>
              In {days} days
            </option>
          ))}
        </Select>
        <Checkbox
          name="timed_signatures"
          label="Allow YOURLS's timed signatures"
          hint="The server then keeps the key itself, and not just its hash."
        />
      </Step>
    </Dialog>
  );
}

function ShownOnce({ made, onClose }: Closable & { made: Schemas["NewKey"] }): ReactNode {
  return (
    <Outcome onClose={onClose}>
      <Note tone="warn">Copy the key now. It is not shown again.</Note>
      <CopyBox text={made.key} label="Copy the key" />
      <div className="flex flex-col gap-1.5">
        <h3 className="font-medium">Try it</h3>
        <CopyBox text={example(made)} label="Copy the command" />
      </div>
    </Outcome>
  );
}
