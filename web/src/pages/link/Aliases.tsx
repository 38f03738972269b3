import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, type Schemas } from "../../api/client";
import { Button, CopyButton } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { readable } from "../../ui/format";
import { Card, Row, Rows } from "../../ui/layout";
import { SlugFields } from "../linkform/SlugFields";

export function Aliases({ link, canEdit }: { link: Schemas["Link"]; canEdit: boolean }): ReactNode {
  const [isAdding, setAdding] = useState(false);
  const [doomed, setDoomed] = useState<Schemas["Alias"]>();
  return (
    <>
      <Card
        flush
        title="Aliases"
        description="Other short links to the same place, with the same statistics."
        actions={
          canEdit && (
            <Button icon={<Plus />} onClick={() => setAdding(true)}>
              Add
            </Button>
          )
        }
      >
        {link.aliases.length > 0 && (
          <Rows>
            {link.aliases.map((alias) => (
              <Row key={alias.short_url} title={readable(alias.short_url)}>
                <CopyButton text={alias.short_url} label={`Copy ${alias.slug}`} />
                {canEdit && (
                  <Button
                    variant="quiet"
                    aria-label={`Remove ${alias.slug}`}
                    icon={<X />}
                    onClick={() => setDoomed(alias)}
                  />
                )}
              </Row>
            ))}
          </Rows>
        )}
      </Card>
      {isAdding && (
        <FormDialog
          title="Add an alias"
          submit="Add"
          onClose={() => setAdding(false)}
          action={(values) =>
            api.POST("/api/v1/links/{id}/aliases", {
              ...byId(link.id),
              body: { slug: values.text("slug").trim(), domain: values.optional("domain") },
            })
          }
        >
          <SlugFields isRequired />
        </FormDialog>
      )}
      {doomed && (
        <FormDialog
          title={`Remove ${readable(doomed.short_url)}?`}
          submit="Remove"
          variant="danger"
          onClose={() => setDoomed(undefined)}
          action={() =>
            api.DELETE("/api/v1/links/{id}/aliases", {
              params: { path: { id: link.id }, query: { slug: doomed.slug, domain: doomed.domain } },
            })
          }
        >
          <p>It stops working wherever it has been shared or printed. Its clicks stay.</p>
        </FormDialog>
      )}
    </>
  );
}
