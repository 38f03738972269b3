import { ListChecks, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../../../api/client";
import { Button } from "../../../ui/Button";
import { When } from "../../../ui/format";
import { usePageState } from "../../../ui/hooks";
import { Badge, Card, Row, Rows } from "../../../ui/layout";
import { Empty, Paged } from "../../../ui/states";
import { label } from "../../audit/wording";
import { ChoiceFilter, Filters, NoMatch } from "../parts";
import { AddEntries, EntryFields } from "./AddEntries";
import { useEntries, useRemoval } from "./queries";
import { actions, Options, subjects } from "./wording";

export function Entries(): ReactNode {
  const [{ subject, action }] = usePageState();
  const entries = useEntries({ subject, action } as Parameters<typeof useEntries>[0]);
  const empty =
    subject || action ? (
      <NoMatch title="No entry matches" />
    ) : (
      <Empty icon={<ListChecks />} title="The list is empty" />
    );
  return (
    <Card
      title="The admins' list"
      description="Hosts, URLs and users to block, warn of or allow. A change holds for existing links too."
      flush
      actions={
        <AddEntries title="Add entries" variant="primary">
          <EntryFields />
        </AddEntries>
      }
    >
      <Filters>
        <ChoiceFilter name="subject" label="Filter by subject" any="Any subject">
          <Options of={subjects} />
        </ChoiceFilter>
        <ChoiceFilter name="action" label="Filter by action" any="Any action">
          <Options of={actions} />
        </ChoiceFilter>
      </Filters>
      <Paged query={entries} empty={empty}>
        {(items) => (
          <Rows>
            {items.map((entry) => (
              <EntryRow key={entry.id} entry={entry} />
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}

function EntryRow({ entry }: { entry: Schemas["ListEntry"] }): ReactNode {
  const remove = useRemoval();
  const name = entry.email ?? entry.value;
  return (
    <Row
      title={<bdi>{name}</bdi>}
      detail={
        <>
          {label(entry.subject)} · added <When time={entry.created_at} />
          {entry.note && " · "}
          <bdi>{entry.note}</bdi>
        </>
      }
    >
      <Badge tone={actions[entry.action].tone}>{actions[entry.action].name}</Badge>
      <Button
        variant="quiet"
        className="-mr-2"
        aria-label={`Remove ${name}`}
        icon={<Trash2 />}
        busy={remove.isPending}
        onClick={() => remove.mutate(entry.id)}
      />
    </Row>
  );
}
