import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { When } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { Badge, Card, Rows } from "../../ui/layout";
import { Paged } from "../../ui/states";
import { PlanOptions, RoleOptions, roles } from "./accountParts";
import { Invitations, Invite } from "./Invitations";
import { ChoiceFilter, Filters, NoMatch, SearchFilter } from "./parts";
import { UserActions } from "./UserActions";

export function Users(): ReactNode {
  const [{ q, role, plan, standing }] = usePageState();
  const filter = {
    q: q?.trim() || undefined,
    role: role as Schemas["Role"] | undefined,
    plan,
    banned: standing ? standing === "banned" : undefined,
  };
  const users = usePages(["admin", "users", filter], (cursor, signal) =>
    call(api.GET("/api/v1/admin/users", { params: { query: { ...filter, cursor } }, signal })),
  );
  return (
    <>
      <Card title="Users" description="Everyone who has an account." flush actions={<Invite />}>
        <Filters>
          <SearchFilter label="Search by e-mail" />
          <ChoiceFilter name="role" label="Filter by role" any="Any role">
            <RoleOptions />
          </ChoiceFilter>
          <ChoiceFilter name="plan" label="Filter by plan" any="Any plan">
            <PlanOptions />
          </ChoiceFilter>
          <ChoiceFilter name="standing" label="Filter by status" any="Any status">
            <option value="active">Active</option>
            <option value="banned">Banned</option>
          </ChoiceFilter>
        </Filters>
        <Paged query={users} empty={<NoMatch title="No user matches" />}>
          {(items) => (
            <Rows>
              {items.map((user) => (
                <UserRow key={user.id} user={user} />
              ))}
            </Rows>
          )}
        </Paged>
      </Card>
      <Invitations />
    </>
  );
}

function UserRow({ user }: { user: Schemas["User"] }): ReactNode {
  const isMe = useMe().user.id === user.id;
  return (
    <li className="flex items-center gap-3 py-3 pr-2 pl-4">
      <div className="min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <bdi className="wrap-anywhere font-medium">{user.email}</bdi>
          {isMe && <Badge>You</Badge>}
          {user.role !== "user" && <Badge tone="accent">{roles[user.role].name}</Badge>}
          {user.banned && <Badge tone="bad">Banned</Badge>}
        </div>
        <p className="wrap-anywhere mt-0.5 text-muted text-xs">
          Plan {user.plan} · joined <When time={user.created_at} /> ·{" "}
          {user.last_login_at ? (
            <>
              logged in <When time={user.last_login_at} />
            </>
          ) : (
            "never logged in"
          )}
          {user.totp && " · two-step login"}
        </p>
      </div>
      <UserActions user={user} isMe={isMe} />
    </li>
  );
}
