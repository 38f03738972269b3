import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../../api/client";
import { Button } from "../../../ui/Button";
import { number } from "../../../ui/format";
import { usePageState } from "../../../ui/hooks";
import { Card, Rows } from "../../../ui/layout";
import { Empty, Paged } from "../../../ui/states";
import { levels } from "../../links/flags";
import { LinkRow } from "../LinkRow";
import { ChoiceFilter, useAllLinks } from "../parts";
import { useScreening } from "./queries";
import { ClearDialog } from "./rulings";

export function FlaggedLinks(): ReactNode {
  const flag = usePageState()[0].flag === "warned" ? "warned" : "blocked";
  const links = useAllLinks({ flag });
  const counts = useScreening().data;
  const [clearing, setClearing] = useState<Schemas["Link"]>();
  const option = (level: Schemas["FlagLevel"]): string =>
    `${levels[level].label}${counts ? ` (${number(counts[level])})` : ""}`;
  return (
    <Card
      title="Blocked and warned links"
      description="Clear one that was flagged by mistake."
      flush
      actions={
        <ChoiceFilter name="flag" label="Filter by flag" any={option("blocked")}>
          <option value="warned">{option("warned")}</option>
        </ChoiceFilter>
      }
    >
      <Paged query={links} empty={<Empty icon={<ShieldCheck />} title={`No link is ${flag}`} />}>
        {(items) => (
          <Rows>
            {items.map((link) => (
              <LinkRow key={link.id} link={link}>
                <Button className="ml-1" aria-label={`Clear ${link.slug}`} onClick={() => setClearing(link)}>
                  Clear
                </Button>
              </LinkRow>
            ))}
          </Rows>
        )}
      </Paged>
      {clearing && <ClearDialog link={clearing} onClose={() => setClearing(undefined)} />}
    </Card>
  );
}
