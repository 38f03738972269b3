import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { queryClient, sentence, useMe, workspaceSettingsQuery } from "../../api/queries";
import { Checkbox } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";

type Settings = Schemas["WorkspaceSettings"];

const switches: [keyof Settings, string, string][] = [
  ["fetch_titles", "Fetch titles", "A new link without a title gets that of its destination."],
  [
    "check_links",
    "Check for broken links",
    "Destinations are checked on a schedule. Broken ones are marked, and owners are told.",
  ],
];

export function Fetching(): ReactNode {
  const canChange = useMe().can("workspace:manage");
  const save = useMutation({
    // Each call sets both, so they have to arrive in order.
    scope: { id: "workspace settings" },
    mutationFn: async (body: Settings) =>
      queryClient.setQueryData(
        workspaceSettingsQuery.queryKey,
        await call(api.PUT("/api/v1/workspace/settings", { body })),
      ),
    onSuccess: () => toast("Saved."),
    onError: (error) => toast(sentence(error.message), { isError: true }),
  });
  return (
    <Card
      title="Titles and checks"
      description="With either on, Brevi visits destinations, which uses up any that is good for one visit only."
    >
      <Loaded query={useQuery(workspaceSettingsQuery)} rows={2}>
        {(saved) => {
          const shown = save.isPending ? save.variables : saved;
          return switches.map(([name, label, hint]) => (
            <Checkbox
              key={name}
              role="switch"
              label={label}
              hint={hint}
              checked={shown[name]}
              disabled={!canChange}
              onChange={() => save.mutate({ ...shown, [name]: !shown[name] })}
            />
          ));
        }}
      </Loaded>
      {!canChange && <p className="text-muted text-xs">An owner can change these.</p>}
    </Card>
  );
}
