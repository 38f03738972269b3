import type { ReactNode } from "react";
import { Loaded, Note } from "../../../ui/states";
import { Brands } from "./Brands";
import { CheckUrl } from "./CheckUrl";
import { Entries } from "./Entries";
import { useScreening } from "./queries";
import { Feeds, Services } from "./sources";

export function Screening(): ReactNode {
  const screening = useScreening();
  return (
    <>
      {screening.data?.rescanning && (
        <Note tone="accent">The lists have changed, and existing links are being screened again.</Note>
      )}
      <CheckUrl />
      <Entries />
      <Brands />
      <Loaded query={screening}>
        {({ feeds, services }) => (
          <>
            <Feeds feeds={feeds} />
            <Services services={services} />
          </>
        )}
      </Loaded>
    </>
  );
}
