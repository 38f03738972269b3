import { Link, useParams } from "@tanstack/react-router";
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useMe } from "../../api/queries";
import { PageTitle, sideLink, WithSections } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { AllLinks } from "./AllLinks";
import { AuditTrail } from "./AuditTrail";
import { Codes } from "./Codes";
import { Overview } from "./Overview";
import { Plans } from "./Plans";
import { Reports } from "./screening/Reports";
import { Screening } from "./screening/Screening";
import { Users } from "./Users";
import { Workspaces } from "./Workspaces";

const sections = [
  { name: "overview", title: "Overview", needs: "instance:read", View: Overview },
  { name: "users", title: "Users", needs: "instance:admin", View: Users },
  { name: "links", title: "Links", needs: "instance:read", View: AllLinks },
  { name: "reports", title: "Reports", needs: "instance:admin", View: Reports },
  { name: "screening", title: "Screening", needs: "instance:admin", View: Screening },
  { name: "workspaces", title: "Workspaces", needs: "instance:read", View: Workspaces },
  { name: "plans", title: "Plans", needs: "instance:admin", View: Plans },
  { name: "codes", title: "Codes", needs: "instance:admin", View: Codes },
  { name: "audit", title: "Audit", needs: "instance:admin", View: AuditTrail },
] as const;

export function AdminPage(): ReactNode {
  const me = useMe();
  const { section } = useParams({ from: "/shell/admin/$section" });
  const allowed = sections.filter(({ needs }) => me.can(needs));
  const current = sections.find(({ name }) => name === section);
  const links = allowed.map(({ name, title }) => (
    <Link key={name} to="/admin/$section" params={{ section: name }} className={sideLink}>
      {title}
    </Link>
  ));
  const view =
    current && me.can(current.needs) ? <current.View /> : <Unavailable exists={Boolean(current)} />;
  return (
    <>
      <PageTitle title="Admin" />
      {allowed.length ? (
        <WithSections label="Admin" links={links}>
          {view}
        </WithSections>
      ) : (
        view
      )}
    </>
  );
}

function Unavailable({ exists }: { exists: boolean }): ReactNode {
  return (
    <div className="card">
      <Empty icon={exists && <Lock />} title={exists ? "This page is for admins" : "There is no such page"}>
        <Link to="/" className="link">
          Go to your links
        </Link>
      </Empty>
    </div>
  );
}
