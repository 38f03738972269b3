import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { download } from "../../api/downloads";
import { useAction, useMe } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Card, Row, Rows } from "../../ui/layout";

const formats = { csv: "CSV", jsonl: "JSON Lines" };

export function Export(): ReactNode {
  const me = useMe();
  const passwords = me.can("links:write") ? "and password hashes" : "but no password hashes";
  return (
    <Card title="Export" flush>
      <Rows>
        <Row title="Links" detail={`All that are not deleted, with their options ${passwords}.`}>
          <Save what="links" format="csv" />
          <Save what="links" format="jsonl" />
        </Row>
        {me.can("stats:read") && (
          <Row title="Clicks" detail="Every click in this workspace, with bots' visits marked.">
            <Save what="clicks" format="csv" />
            <Save what="clicks" format="jsonl" />
          </Row>
        )}
      </Rows>
    </Card>
  );
}

function Save({ what, format }: { what: "links" | "clicks"; format: keyof typeof formats }): ReactNode {
  const save = useAction(() => download(what, { format }, `${what}.${format}`));
  return (
    <Button
      aria-label={`Download ${what} as ${formats[format]}`}
      icon={<Download />}
      busy={save.isPending}
      onClick={() => save.mutate()}
    >
      {formats[format]}
    </Button>
  );
}
