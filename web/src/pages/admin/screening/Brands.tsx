import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../../ui/Button";
import { Textarea } from "../../../ui/fields";
import { Card } from "../../../ui/layout";
import { Paged } from "../../../ui/states";
import { AddEntries } from "./AddEntries";
import { useEntries, useRemoval } from "./queries";

export function Brands(): ReactNode {
  const brands = useEntries({ subject: "brand" });
  const remove = useRemoval();
  return (
    <Card
      title="Brand names"
      description="Only admins may make a slug that looks like one of these. Existing links keep theirs."
      flush
      actions={
        <AddEntries title="Add names">
          <input type="hidden" name="subject" value="brand" />
          <input type="hidden" name="action" value="block" />
          <Textarea
            name="values"
            label="Names"
            hint="One a line. Case, accents and look-alike letters make no difference."
            rows={5}
            required
          />
        </AddEntries>
      }
    >
      <Paged query={brands} empty={<p className="p-4 text-muted">No name is protected.</p>}>
        {(items) => (
          <ul className="flex flex-wrap gap-2 p-4">
            {items.map(({ id, value }) => (
              <li key={id} className="flex min-w-0 items-center rounded-lg bg-sunken pl-3">
                <bdi className="truncate font-medium">{value}</bdi>
                <Button
                  variant="quiet"
                  aria-label={`Remove ${value}`}
                  icon={<X />}
                  busy={remove.isPending && remove.variables === id}
                  onClick={() => remove.mutate(id)}
                />
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
