import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Check, ChevronsUpDown, Keyboard, LogOut, Monitor, Moon, Plus, Sun, UserRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call } from "../api/client";
import { useAction, useMe } from "../api/queries";
import { FormDialog } from "../ui/Dialog";
import { Input } from "../ui/fields";
import { Menu, MenuDivider, MenuItem } from "../ui/Menu";
import { usePreferences } from "./preferences";
import { useShortcutHelp } from "./Shortcuts";
import { enter, logOut } from "./session";

export function WorkspaceMenu(): ReactNode {
  const me = useMe();
  const [isCreating, setCreating] = useState(false);
  const workspaces = useQuery({
    queryKey: ["my workspaces"],
    queryFn: () => call(api.GET("/api/v1/workspaces", { params: { query: { limit: 1000 } } })),
  });
  return (
    <>
      <Menu
        label={`Workspace: ${me.workspace.name}`}
        align="start"
        trigger={
          <>
            <span className="truncate font-semibold text-ink">{me.workspace.name}</span>
            <ChevronsUpDown />
          </>
        }
      >
        {workspaces.error && (
          <MenuItem onSelect={() => workspaces.refetch()}>The list failed to load. Try again</MenuItem>
        )}
        {workspaces.data?.items.map(({ id, name }) => (
          <MenuItem
            key={id}
            icon={<Check className={id === me.workspace.id ? "" : "invisible"} />}
            onSelect={() => enter(id)}
          >
            {name}
          </MenuItem>
        ))}
        {me.user.role !== "analytics" && (
          <>
            <MenuDivider />
            <MenuItem icon={<Plus />} onSelect={() => setCreating(true)}>
              New workspace
            </MenuItem>
          </>
        )}
      </Menu>
      {isCreating && (
        <FormDialog
          title="New workspace"
          submit="Create"
          onClose={() => setCreating(false)}
          action={async (values) =>
            enter((await call(api.POST("/api/v1/workspaces", { body: { name: values.text("name") } }))).id)
          }
        >
          <Input
            name="name"
            label="Name"
            hint="Small letters, digits and hyphens."
            required
            autoCapitalize="none"
          />
        </FormDialog>
      )}
    </>
  );
}

const themes = [
  ["system", "System theme", Monitor],
  ["light", "Light theme", Sun],
  ["dark", "Dark theme", Moon],
] as const;

export function UserMenu(): ReactNode {
  const { email } = useMe().user;
  const navigate = useNavigate();
  const chosen = usePreferences((preferences) => preferences.theme);
  const leave = useAction(logOut);
  return (
    <div className="ml-auto shrink-0">
      <Menu
        label="Account"
        trigger={
          <span className="grid size-7 place-items-center rounded-full bg-accent-soft font-semibold text-accent uppercase">
            {email[0]}
          </span>
        }
      >
        <MenuItem
          icon={<UserRound />}
          onSelect={() => navigate({ to: "/settings/$section", params: { section: "profile" } })}
        >
          {email}
        </MenuItem>
        <MenuItem icon={<Keyboard />} onSelect={() => useShortcutHelp.setState({ isOpen: true })}>
          Keyboard shortcuts
        </MenuItem>
        <MenuDivider />
        {themes.map(([theme, label, Icon]) => (
          <MenuItem
            key={theme}
            icon={theme === chosen ? <Check /> : <Icon />}
            onSelect={() => usePreferences.setState({ theme })}
          >
            {label}
          </MenuItem>
        ))}
        <MenuDivider />
        <MenuItem icon={<LogOut />} onSelect={() => leave.mutate()}>
          Log out
        </MenuItem>
      </Menu>
    </div>
  );
}
