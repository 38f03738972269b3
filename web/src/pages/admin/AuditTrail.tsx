import { useNavigate } from "@tanstack/react-router";
import { Link2, ListFilter, X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { api, call, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { Button } from "../../ui/Button";
import { SearchBox } from "../../ui/fields";
import { usePageState } from "../../ui/hooks";
import { Card } from "../../ui/layout";
import { Menu, MenuItem } from "../../ui/Menu";
import { Paged } from "../../ui/states";
import { AuditRows } from "../audit/AuditRows";
import { label, phrases } from "../audit/wording";
import { ChoiceFilter, Filters, NoMatch } from "./parts";

const kinds = Object.keys(phrases);
const subjects = [...new Set(kinds.map((kind) => kind.replace(/\..*/, "")))];

export function AuditTrail(): ReactNode {
  const [{ kind, actor, user, workspace, link }, change] = usePageState();
  const filter = { kind: kind as Schemas["AuditKind"] | undefined, actor, user, workspace, link };
  const entries = usePages(["admin", "audit", filter], (cursor, signal) =>
    call(api.GET("/api/v1/admin/audit", { params: { query: { ...filter, cursor } }, signal })),
  );
  return (
    <Card
      title="Audit trail"
      description="Every change and security event, newest first. Filter by a whole e-mail address or an ID."
      flush
    >
      <Filters>
        <PersonFilter name="actor" label="Done by" />
        <PersonFilter name="user" label="Done to" />
        <ChoiceFilter name="kind" label="Filter by event" any="Any event">
          {subjects.map((subject) => (
            <optgroup key={subject} label={label(subject)}>
              {kinds
                .filter((kind) => kind.startsWith(`${subject}.`))
                .map((kind) => (
                  <option key={kind} value={kind}>
                    {label(kind.replace(/^(auth|instance)\.(?=.*_)/, "").replace(".", " "))}
                  </option>
                ))}
            </optgroup>
          ))}
        </ChoiceFilter>
        {workspace && (
          <Button
            aria-label="One workspace: remove this filter"
            onClick={() => change({ workspace: undefined })}
          >
            One workspace <X />
          </Button>
        )}
        {link && (
          <Button aria-label="One link: remove this filter" onClick={() => change({ link: undefined })}>
            One link <X />
          </Button>
        )}
      </Filters>
      <Paged query={entries} empty={<NoMatch title="No entry matches" />}>
        {(items) => <AuditRows entries={items} action={(entry) => <Related entry={entry} />} />}
      </Paged>
    </Card>
  );
}

/** The API matches a whole address, so the text reaches the address bar only once typing has paused. */
function PersonFilter({ name, label }: { name: string; label: string }): ReactNode {
  const [state, change] = usePageState();
  const value = state[name] ?? "";
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return;
    if (draft === value) return setDraft(undefined);
    const timer = setTimeout(() => change({ [name]: draft }, { replace: true }), 400);
    return () => clearTimeout(timer);
  }, [draft, value, name, change]);
  return (
    <SearchBox
      label={label}
      className="grow basis-32"
      autoCapitalize="none"
      value={draft ?? value}
      onChange={(event) => setDraft(event.target.value.trim())}
    />
  );
}

function Related({
  entry: { kind, actor_id, actor_email, user_id, user_email, workspace_id, link_id, slug },
}: {
  entry: Schemas["AuditEntry"];
}): ReactNode {
  const [, change] = usePageState();
  const navigate = useNavigate();
  const filters = [
    ["kind", "Events of this kind", kind],
    ["actor", `Done by ${actor_email ?? "this user"}`, actor_email ?? actor_id],
    ["user", `Done to ${user_email ?? "this user"}`, user_email ?? user_id],
    ["workspace", "In this workspace", workspace_id],
    ["link", "About this link", link_id],
  ] as const;
  return (
    <Menu label="Related entries" trigger={<ListFilter />}>
      {filters.map(
        ([name, text, value]) =>
          value && (
            <MenuItem key={name} icon={<ListFilter />} onSelect={() => change({ [name]: value })}>
              {text}
            </MenuItem>
          ),
      )}
      {link_id && slug && kind !== "link.erased" && (
        <MenuItem icon={<Link2 />} onSelect={() => navigate({ to: "/links/$id", params: { id: link_id } })}>
          Open the link
        </MenuItem>
      )}
    </Menu>
  );
}
