import { Link } from "@tanstack/react-router";
import { Bell, Bookmark, House } from "lucide-react";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useAction, useMe, usePages } from "../../api/queries";
import { type Theme, usePreferences } from "../../shell/preferences";
import { Button, buttonClass, CopyButton } from "../../ui/Button";
import { Select } from "../../ui/fields";
import { When } from "../../ui/format";
import { Card, Rows } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { EraseAccount } from "./EraseAccount";
import { Fact, Facts } from "./Facts";
import { useWorkspaceName } from "./queries";

const roles: Record<Schemas["Role"], string> = {
  admin: "Admin of this instance",
  analytics: "Analytics: reads all links and statistics",
  user: "User",
};

export function Profile(): ReactNode {
  return (
    <>
      <Account />
      <Bookmarklet />
      <Notices />
      <EraseAccount />
    </>
  );
}

function Account(): ReactNode {
  const { user, workspace } = useMe();
  const theme = usePreferences((preferences) => preferences.theme);
  const nameOf = useWorkspaceName();
  const makeHome = useAction(
    () => api.PUT("/api/v1/me/home"),
    `You now start in ${workspace.name} when you log in.`,
  );
  const isHome = user.home_workspace_id === workspace.id;
  return (
    <Card title="Profile" flush>
      <Facts>
        <Fact name="E-mail">{user.email}</Fact>
        <Fact name="Role">{roles[user.role]}</Fact>
        <Fact name="Plan">{user.plan}</Fact>
        <Fact name="Home workspace">
          <span>{isHome ? workspace.name : (nameOf(user.home_workspace_id) ?? "Another one")}</span>
          {!isHome && workspace.role && (
            <Button icon={<House />} busy={makeHome.isPending} onClick={() => makeHome.mutate()}>
              Make this workspace home
            </Button>
          )}
        </Fact>
        <Fact name="Theme">
          <Select
            label="Theme"
            bare
            className="w-52"
            value={theme}
            onChange={(event) => usePreferences.setState({ theme: event.target.value as Theme })}
          >
            <option value="system">Same as the system</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </Select>
        </Fact>
      </Facts>
    </Card>
  );
}

function Bookmarklet(): ReactNode {
  // A browser reads the escapes in a javascript: URL before it runs it.
  const start = JSON.stringify(`${document.baseURI}?url=`).replaceAll("%", "%25");
  const script = `javascript:void(open(${start}+encodeURIComponent(location.href),"_blank","noopener"))`;
  return (
    <Card
      title="Bookmarklet"
      description="Drag this button to your bookmarks bar. Click it there to shorten the page that you are on."
    >
      <div className="flex flex-wrap gap-2">
        <a
          href={document.baseURI}
          // React refuses a javascript: URL as a prop.
          ref={(link) => link?.setAttribute("href", script)}
          className={`${buttonClass()} cursor-grab border-dashed text-accent`}
          onClick={(event) => {
            event.preventDefault();
            toast("Drag it to your bookmarks bar, or copy its code into a new bookmark.");
          }}
        >
          <Bookmark />
          Shorten with Brevi
        </a>
        <CopyButton text={script} label="Copy its code">
          Copy its code
        </CopyButton>
      </div>
    </Card>
  );
}

const remedy = "link mt-1 inline-block";

/** Where what a notice tells of is put right. A notice does not say which workspace it is of. */
const remedies: Partial<Record<Schemas["NoticeTopic"], ReactNode>> = {
  broken_links: (
    <Link to="/" search={{ broken: "true" }} className={remedy}>
      This workspace's broken links
    </Link>
  ),
  blocked_links: (
    <Link to="/" search={{ status: "blocked" }} className={remedy}>
      This workspace's blocked links
    </Link>
  ),
  reports: (
    <Link to="/admin/$section" params={{ section: "reports" }} className={remedy}>
      The review queue
    </Link>
  ),
  feeds: (
    <Link to="/admin/$section" params={{ section: "screening" }} className={remedy}>
      The threat feeds
    </Link>
  ),
  webhooks: (
    <Link to="/settings/$section" params={{ section: "webhooks" }} className={remedy}>
      This workspace's webhooks
    </Link>
  ),
};

function Notices(): ReactNode {
  const notices = usePages(["notices"], (cursor, signal) =>
    call(api.GET("/api/v1/me/notices", { params: { query: { cursor, limit: 5 } }, signal })),
  );
  return (
    <Card title="Notices" description="What Brevi has told you in the last 90 days." flush>
      <Paged
        query={notices}
        empty={
          <Empty icon={<Bell />} title="No notices">
            Links that are broken, blocked or will soon expire, webhooks that were turned off, limits and
            changes to your security show here.
          </Empty>
        }
      >
        {(items) => (
          <Rows>
            {items.map(({ id, topic, subject, text, created_at }) => (
              <li key={id} className="wrap-anywhere px-4 py-3">
                <div className="flex flex-wrap items-baseline justify-between gap-x-3">
                  <span className="font-medium">{subject}</span>
                  <span className="text-muted text-xs">
                    <When time={created_at} />
                  </span>
                </div>
                <p className="mt-0.5 whitespace-pre-line text-muted">{text}</p>
                {remedies[topic]}
              </li>
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}
