import { Link, useParams } from "@tanstack/react-router";
import type { ComponentType, ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { useMe } from "../../api/queries";
import { PageTitle, sideLink, WithSections } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { Domains } from "./Domains";
import { Keys } from "./Keys";
import { Members } from "./Members";
import { Plan } from "./Plan";
import { Profile } from "./Profile";
import { Security } from "./Security";
import { Webhooks } from "./Webhooks";
import { Workspace } from "./Workspace";

interface Section {
  name: string;
  title: string;
  needs: Schemas["Permission"];
  View: ComponentType;
}

const groups: [string, Section[]][] = [
  [
    "Your account",
    [
      { name: "profile", title: "Profile", needs: "account:manage", View: Profile },
      { name: "security", title: "Security", needs: "account:manage", View: Security },
      { name: "keys", title: "API keys", needs: "account:manage", View: Keys },
    ],
  ],
  [
    "This workspace",
    [
      { name: "workspace", title: "Workspace", needs: "links:read", View: Workspace },
      { name: "members", title: "Members", needs: "links:read", View: Members },
      { name: "domains", title: "Domains", needs: "links:read", View: Domains },
      { name: "webhooks", title: "Webhooks", needs: "workspace:manage", View: Webhooks },
      { name: "plan", title: "Plan", needs: "links:read", View: Plan },
    ],
  ],
];

export function SettingsPage(): ReactNode {
  const me = useMe();
  const { section } = useParams({ strict: false });
  // The analytics role can look into a workspace that it is not in, but not at who is.
  const seesMembers = Boolean(me.workspace.role) || me.can("workspace:manage");
  const isAllowed = ({ name, needs }: Section): boolean =>
    me.can(needs) && (name !== "members" || seesMembers);
  const current = groups
    .flatMap(([, sections]) => sections)
    .find((one) => one.name === section && isAllowed(one));
  const links = groups.map(([group, sections]) => (
    <div key={group} className="flex w-full flex-wrap gap-1 md:mb-3 md:flex-col">
      <p className="hidden px-3 py-1 text-muted text-xs md:block">{group}</p>
      {sections.filter(isAllowed).map(({ name, title }) => (
        <Link
          key={name}
          to="/settings/$section"
          params={{ section: name }}
          className={`${sideLink} max-md:px-2`}
        >
          {title}
        </Link>
      ))}
    </div>
  ));
  return (
    <>
      <PageTitle title="Settings" />
      <WithSections label="Settings" links={links}>
        {current ? (
          <current.View />
        ) : (
          <div className="card">
            <Empty title="There is no such section">Choose one from the list.</Empty>
          </div>
        )}
      </WithSections>
    </>
  );
}
