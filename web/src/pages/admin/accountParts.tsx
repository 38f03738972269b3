// What inviting a user and changing one have in common.
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { Button, CopyBox } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Select } from "../../ui/fields";
import { Loaded } from "../../ui/states";
import { usePlans } from "./parts";

export const roles: Record<Schemas["Role"], { name: string; hint: string }> = {
  user: { name: "User", hint: "Works in the workspaces that they are a member of." },
  analytics: {
    name: "Analytics",
    hint: "Reads every workspace's links and statistics, and changes nothing.",
  },
  admin: { name: "Admin", hint: "Can do everything, in every workspace." },
};

export function RoleOptions(): ReactNode {
  return Object.entries(roles).map(([role, { name }]) => (
    <option key={role} value={role}>
      {name}
    </option>
  ));
}

export function PlanOptions(): ReactNode {
  return usePlans().data?.map(({ name }) => <option key={name}>{name}</option>);
}

export function RoleAndPlan({ initial }: { initial: Pick<Schemas["User"], "role" | "plan"> }): ReactNode {
  const [role, setRole] = useState(initial.role);
  const [plan, setPlan] = useState<string>();
  // The server gives a new admin this plan too, unless another is chosen.
  const usualPlan = role === "admin" && initial.role !== "admin" ? "unlimited" : initial.plan;
  return (
    <>
      <Select
        name="role"
        label="Role"
        hint={roles[role].hint}
        value={role}
        onChange={(event) => setRole(event.target.value as Schemas["Role"])}
      >
        <RoleOptions />
      </Select>
      <Loaded query={usePlans()} rows={1}>
        {() => (
          <Select
            name="plan"
            label="Plan"
            value={plan ?? usualPlan}
            onChange={(event) => setPlan(event.target.value)}
          >
            <PlanOptions />
          </Select>
        )}
      </Loaded>
    </>
  );
}

/** A link that the server shows once, because it has no way to mail it. */
export function LinkToPassOn({
  title,
  link,
  onClose,
  children,
}: {
  title: string;
  link: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="flex flex-col gap-4">
        <p className="wrap-anywhere">{children} It is shown only now.</p>
        <CopyBox text={link} label="Copy the link" />
        <Button variant="primary" className="self-end" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
