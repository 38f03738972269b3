import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useMe } from "../../api/queries";
import { number, plural } from "../../ui/format";
import { Badge, Card } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { Fact, Facts } from "./Facts";

export function Plan(): ReactNode {
  const { user, workspace } = useMe();
  const usage = useQuery({ queryKey: ["usage"], queryFn: () => call(api.GET("/api/v1/workspace/usage")) });
  const plan = usage.data?.plan;
  const sharing =
    workspace.sponsor_id &&
    `The figures take in all the workspaces that are on ${workspace.sponsor_id === user.id ? "your" : "the same owner's"} plan.`;
  return (
    <>
      <Card
        title="Plan and usage"
        description={sharing}
        actions={plan && <Badge tone="accent">{plan.name}</Badge>}
        flush
      >
        <Loaded query={usage}>
          {({ links, clicks, domains, plan: { limits } }) => (
            <div className="grid divide-y lg:grid-cols-3 lg:divide-x lg:divide-y-0">
              <Meter
                label="Links"
                used={links}
                limit={limits.links}
                whenFull="Delete a link to make another."
              />
              <Meter
                label="Clicks this month"
                used={clicks}
                limit={limits.detailed_clicks}
                whenFull="Links go on working. Further clicks are counted, without their detail."
              />
              <Meter
                label="Added domains"
                used={domains}
                limit={limits.domains}
                whenFull="No more can be added."
              />
            </div>
          )}
        </Loaded>
      </Card>
      {plan && (
        <Card
          title="Other limits"
          description="Visits to short links are never limited. An admin can change a plan."
          flush
        >
          <Facts>
            <Fact name="A link lasts">
              {plan.limits.expiry_days
                ? `Up to ${plural(plan.limits.expiry_days, "day")}`
                : "As long as you like"}
            </Fact>
            <Fact name="New destinations">
              {plan.limits.verify ? "Have to answer when Brevi visits them" : "Are verified only if you ask"}
            </Fact>
            {/* Rates are the caller's, and the API tells them only for the workspace's plan. */}
            {plan.name === user.plan ? (
              <>
                <Fact name="New links">{rate(plan.limits.creations)}</Fact>
                <Fact name="API requests">{rate(plan.limits.requests)}</Fact>
              </>
            ) : (
              <Fact name="Rate limits">Those of your own plan, {user.plan}</Fact>
            )}
          </Facts>
        </Card>
      )}
    </>
  );
}

/** Such as "20 in 30 minutes". */
function rate(limit: Schemas["Rate"] | null | undefined): string {
  if (!limit) return "No limit";
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, size]) => limit.seconds % size === 0) ?? ["second", 1];
  return `${number(limit.count)} ${limit.seconds === size ? `per ${unit}` : `in ${plural(limit.seconds / size, unit)}`}`;
}

function Meter({
  label,
  used,
  limit,
  whenFull,
}: {
  label: string;
  used: number;
  limit?: number | null;
  whenFull: string;
}): ReactNode {
  const isLimited = typeof limit === "number";
  const share = !isLimited ? 0 : used >= limit ? 1 : used / limit;
  return (
    <div className="flex flex-col gap-2 p-4">
      <h3 className="text-muted">{label}</h3>
      <p className="text-muted">
        <span className="font-semibold text-2xl text-ink tabular-nums">{number(used)}</span>{" "}
        {isLimited && `of ${number(limit)}`}
      </p>
      {isLimited && (
        // biome-ignore lint/a11y/useSemanticElements: browsers do not agree on how a <meter> is styled
        <div
          role="meter"
          aria-label={label}
          aria-valuemin={0}
          aria-valuemax={limit}
          aria-valuenow={Math.min(used, limit)}
          aria-valuetext={`${number(used)} of ${number(limit)}`}
          className="h-2 overflow-hidden rounded-full bg-sunken"
        >
          <div
            className={`h-full rounded-full ${share >= 0.8 ? "bg-warn" : "bg-accent"}`}
            style={{ width: `${share * 100}%` }}
          />
        </div>
      )}
      <p className="text-muted text-xs">
        {!isLimited ? "No limit" : share === 1 ? whenFull : `${number(limit - used)} left`}
      </p>
    </div>
  );
}
