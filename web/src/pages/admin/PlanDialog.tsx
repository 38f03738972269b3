import type { ReactNode } from "react";
import { ApiError, api, type Schemas } from "../../api/client";
import { FormDialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Checkbox, Input, Select } from "../../ui/fields";
import { toast } from "../../ui/toasts";
import { periodText } from "../audit/changes";
import { usePlans } from "./parts";

const LARGEST = 2 ** 31 - 1;

function readLimits(values: Values): Schemas["LimitsPatch"] {
  const count = (name: string): number | null => (values.optional(name) ? Number(values.text(name)) : null);
  const rate = (name: string): Schemas["Rate"] | null => {
    const allowed = count(`${name}.count`);
    return allowed === null ? null : { count: allowed, seconds: Number(values.text(`${name}.seconds`)) };
  };
  return {
    links: count("links"),
    domains: count("domains"),
    detailed_clicks: count("detailed_clicks"),
    expiry_days: count("expiry_days"),
    requests: rate("requests"),
    creations: rate("creations"),
    verify: values.checked("verify"),
  };
}

/** Without `plan`, it makes one. */
export function PlanDialog({ plan, onClose }: { plan?: Schemas["Plan"]; onClose: () => void }): ReactNode {
  const plans = usePlans().data;
  const limits: Partial<Schemas["Limits"]> = plan?.limits ?? {};
  async function save(values: Values): Promise<void> {
    const name = plan?.name ?? values.text("name").trim();
    // One call both makes and changes a plan, so a name that is taken would overwrite its limits.
    if (!plan && plans?.some((other) => other.name === name)) {
      throw ApiError.inField("name", "There is a plan with this name already.");
    }
    await api.PATCH("/api/v1/admin/plans/{name}", { params: { path: { name } }, body: readLimits(values) });
    toast("The plan is saved.");
  }
  return (
    <FormDialog
      title={plan ? `Edit the plan ${plan.name}` : "New plan"}
      submit={plan ? "Save" : "Create"}
      action={save}
      onClose={onClose}
    >
      <p className="text-muted">
        Leave a field empty for no limit. A smaller limit takes nothing away that exists.
      </p>
      {!plan && (
        <Input
          name="name"
          label="Name"
          hint="Small letters, digits and hyphens."
          autoCapitalize="none"
          autoComplete="off"
          required
        />
      )}
      <div className="grid grid-cols-[5fr_6fr] sm:grid-cols-2 items-start gap-x-3 gap-y-4">
        <Limit name="links" label="Links" value={limits.links} />
        <Limit name="domains" label="Domains" value={limits.domains} />
        <Limit
          name="detailed_clicks"
          label="Detailed clicks"
          hint="Each month."
          value={limits.detailed_clicks}
        />
        <Limit
          name="expiry_days"
          label="Link lifetime"
          hint="In days."
          value={limits.expiry_days}
          min={1}
          max={36_500}
        />
        <RateLimit name="requests" label="Requests" rate={limits.requests} />
        <RateLimit name="creations" label="New links" rate={limits.creations} />
      </div>
      <Checkbox
        name="verify"
        label="Verify every new destination"
        hint="Brevi visits it first, and refuses one that does not answer."
        defaultChecked={limits.verify}
      />
    </FormDialog>
  );
}

interface LimitProps {
  name: string;
  label: string;
  hint?: string;
  value: number | null | undefined;
  min?: number;
  max?: number;
}

function Limit({ value, min = 0, max = LARGEST, ...field }: LimitProps): ReactNode {
  return (
    <Input type="number" placeholder="No limit" defaultValue={value ?? ""} min={min} max={max} {...field} />
  );
}

const periods = [1, 60, 1800, 3600, 86_400];

function RateLimit({
  name,
  label,
  rate,
}: {
  name: string;
  label: string;
  rate: Schemas["Rate"] | null | undefined;
}): ReactNode {
  const seconds = rate?.seconds ?? 3600;
  return (
    <>
      <Limit name={`${name}.count`} label={label} value={rate?.count} min={1} />
      <Select
        name={`${name}.seconds`}
        label="Period"
        aria-label={`Period for ${label.toLowerCase()}`}
        defaultValue={seconds}
      >
        {[...new Set([...periods, seconds])]
          .sort((a, b) => a - b)
          .map((period) => (
            <option key={period} value={period}>
              {periodText(period)}
            </option>
          ))}
      </Select>
    </>
  );
}
