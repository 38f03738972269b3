import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Checkbox } from "../../ui/fields";

export const memberRoles: Record<Schemas["MemberRole"], { name: string; meaning: string }> = {
  viewer: { name: "Viewer", meaning: "Reads links and statistics." },
  editor: { name: "Editor", meaning: "Also makes, edits and deletes links." },
  owner: { name: "Owner", meaning: "Also manages members, domains and webhooks, and erases links." },
};

export function RoleChoice({ initial }: { initial: Schemas["MemberRole"] }): ReactNode {
  return (
    <fieldset className="flex flex-col gap-2">
      <legend className="mb-2 font-medium">Role</legend>
      {Object.entries(memberRoles).map(([role, { name, meaning }]) => (
        <Checkbox
          key={role}
          type="radio"
          name="role"
          value={role}
          label={name}
          hint={meaning}
          defaultChecked={role === initial}
        />
      ))}
    </fieldset>
  );
}
