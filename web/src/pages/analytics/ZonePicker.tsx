import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { usePageState } from "../../ui/hooks";
import { Empty } from "../../ui/states";
import { Choice, matches, Picker } from "./Picker";
import { ownZone } from "./view";

function zoneName(zone: string): string {
  return zone.replaceAll("_", " ");
}

export function ZonePicker({ zone }: { zone: string }): ReactNode {
  const [, change] = usePageState();
  return (
    <Picker title="Time zone" searchLabel="City or region" icon={<Globe />} chosen={zoneName(zone)}>
      {(text, close) => {
        const zones = new Set([ownZone, zone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
        const found = [...zones].filter((each) => matches(zoneName(each), zoneName(text)));
        if (!found.length) return <Empty title="No time zone matches">Try the nearest large city.</Empty>;
        return (
          <ul>
            {found.map((each) => (
              <Choice
                key={each}
                name={zoneName(each)}
                detail={each === ownZone ? "This browser's" : undefined}
                isChosen={each === zone}
                onChoose={() => {
                  change({ tz: each === ownZone ? undefined : each });
                  close();
                }}
              />
            ))}
          </ul>
        );
      }}
    </Picker>
  );
}
