import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { number, plural } from "../../ui/format";
import { Card, Rows } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { rateText } from "../audit/changes";
import { PlanDialog } from "./PlanDialog";
import { usePlans } from "./parts";

export function Plans(): ReactNode {
  const [isCreating, setCreating] = useState(false);
  return (
    <Card
      title="Plans"
      description="A workspace has the quotas of its sponsor's plan. The two rates apply to each user."
      flush
      actions={
        <Button variant="primary" icon={<Plus />} onClick={() => setCreating(true)}>
          New plan
        </Button>
      }
    >
      <Loaded query={usePlans()}>
        {(plans) => (
          <Rows>
            {plans.map((plan) => (
              <PlanRow key={plan.name} plan={plan} />
            ))}
          </Rows>
        )}
      </Loaded>
      {isCreating && <PlanDialog onClose={() => setCreating(false)} />}
    </Card>
  );
}

/** The server gives these out by itself, so they cannot be deleted. */
const builtIn: Record<string, string | undefined> = {
  unlimited: "For admins and invited users",
  anonymous: "For links made with no account. Its rates hold for each address.",
  free: "For public sign-ups",
};

function PlanRow({ plan }: { plan: Schemas["Plan"] }): ReactNode {
  const [dialog, setDialog] = useState<"edit" | "delete">();
  const onClose = (): void => setDialog(undefined);
  const { name, limits } = plan;
  const use = Object.hasOwn(builtIn, name) && builtIn[name];
  const shown = <T,>(limit: T | null | undefined, show: (limit: T) => string): string =>
    limit === null || limit === undefined ? "" : show(limit);
  const figures = Object.entries({
    Links: shown(limits.links, number),
    Domains: shown(limits.domains, number),
    "Detailed clicks": shown(limits.detailed_clicks, (clicks) => `${number(clicks)} per month`),
    "Link lifetime": shown(limits.expiry_days, (days) => plural(days, "day")),
    Requests: shown(limits.requests, rateText),
    "New links": shown(limits.creations, rateText),
    Verification: limits.verify ? "Required" : "Optional",
  });
  return (
    <li className="p-4">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <h3 className="wrap-anywhere font-semibold">{name}</h3>
          {use && <p className="text-muted text-xs">{use}</p>}
        </div>
        {!use && (
          <Button
            variant="quiet"
            aria-label={`Delete ${name}`}
            icon={<Trash2 />}
            onClick={() => setDialog("delete")}
          />
        )}
        <Button aria-label={`Edit ${name}`} onClick={() => setDialog("edit")}>
          Edit
        </Button>
      </div>
      <dl className="mt-3 grid grid-cols-2 gap-3 sm:grid-cols-3 xl:grid-cols-4">
        {figures.map(([label, text]) => (
          <div key={label}>
            <dt className="text-muted text-xs">{label}</dt>
            <dd className={text ? "font-medium" : "text-muted"}>{text || "No limit"}</dd>
          </div>
        ))}
      </dl>
      {dialog === "edit" && <PlanDialog plan={plan} onClose={onClose} />}
      {dialog === "delete" && (
        <FormDialog
          title={`Delete the plan ${name}?`}
          submit="Delete"
          variant="danger"
          onClose={onClose}
          action={() =>
            api
              .DELETE("/api/v1/admin/plans/{name}", { params: { path: { name } } })
              .then(() => toast("The plan is deleted."))
          }
        >
          <p>A plan can be deleted only while nobody has it.</p>
        </FormDialog>
      )}
    </li>
  );
}
