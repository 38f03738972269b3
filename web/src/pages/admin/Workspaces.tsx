import type { ReactNode } from "react";
import { api, call } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { enter } from "../../shell/session";
import { Button } from "../../ui/Button";
import { plural, When } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Paged } from "../../ui/states";
import { Filters, NoMatch, SearchFilter } from "./parts";

export function Workspaces(): ReactNode {
  const current = useMe().workspace.id;
  const q = usePageState()[0].q?.trim() || undefined;
  const workspaces = usePages(["admin", "workspaces", q], (cursor, signal) =>
    call(api.GET("/api/v1/admin/workspaces", { params: { query: { q, cursor } }, signal })),
  );
  return (
    <Card
      title="Workspaces"
      description="Open one to see its links and analytics. That does not make you a member."
      flush
    >
      <Filters>
        <SearchFilter label="Search by name" />
      </Filters>
      <Paged query={workspaces} empty={<NoMatch title="No workspace matches" />}>
        {(items) => (
          <Rows>
            {items.map(({ id, name, links, created_at, role }) => (
              <Row
                key={id}
                title={
                  <>
                    {name} {id === current && <Badge tone="accent">Current</Badge>}
                  </>
                }
                detail={
                  <>
                    {plural(links, "link")} · made <When time={created_at} />
                    {role && ` · your role is ${role}`}
                  </>
                }
              >
                <Button aria-label={`Open ${name}`} onClick={() => enter(id)}>
                  Open
                </Button>
              </Row>
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}
