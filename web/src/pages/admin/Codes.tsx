import { useQuery } from "@tanstack/react-query";
import { Server } from "lucide-react";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { number, shortNumber, When } from "../../ui/format";
import { Card, Row, Rows } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Figure, Figures } from "./parts";

export function Codes(): ReactNode {
  const pool = useQuery({
    queryKey: ["admin", "code pool"],
    queryFn: () => call(api.GET("/api/v1/admin/code-pool")),
  });
  return (
    <Loaded query={pool} rows={4}>
      {({ size, leased, used, remaining, nodes }) => (
        <>
          <Figures>
            <Figure label="Codes" value={shortNumber(size)} detail="In the whole pool" />
            <Figure label="Leased" value={shortNumber(leased)} detail="Handed to nodes" />
            <Figure label="Used" value={shortNumber(used)} detail="Given to links" />
            <Figure label="Remaining" value={shortNumber(remaining)} detail="Not leased yet" />
          </Figures>
          <Card
            title="Codes by node"
            description="Each node leases blocks of codes for generated slugs, so that no two give out the same one."
            flush
          >
            {nodes.length ? (
              <Rows>
                {nodes.map((node) => (
                  <NodeRow key={node.node} codes={node} />
                ))}
              </Rows>
            ) : (
              <Empty icon={<Server />} title="No node has leased codes yet">
                The first link with a generated slug does that.
              </Empty>
            )}
          </Card>
        </>
      )}
    </Loaded>
  );
}

function NodeRow({
  codes: { node, leased, used, remaining, last_leased_at },
}: {
  codes: Schemas["NodeCodes"];
}): ReactNode {
  return (
    <Row
      title={node}
      detail={
        <>
          {number(remaining)} left in its latest block, leased <When time={last_leased_at} />
        </>
      }
    >
      <div className="w-48">
        <p className="text-muted text-xs tabular-nums">
          {number(used)} of {number(leased)} used
        </p>
        <div className="mt-1.5 h-1.5 overflow-hidden rounded-full bg-sunken">
          <div
            className="h-full rounded-full bg-accent"
            style={{ width: `${leased && (100 * used) / leased}%` }}
          />
        </div>
      </div>
    </Row>
  );
}
