import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call } from "../../api/client";
import { useAction, useMe, useWaysIn } from "../../api/queries";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { number, plural, shortNumber, When } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { AnonymousSwitch } from "./AnonymousSwitch";
import { Health } from "./Health";
import { Figure, Figures } from "./parts";

export function Overview(): ReactNode {
  const isAdmin = useMe().can("instance:admin");
  const totals = useQuery({
    queryKey: ["admin", "totals"],
    queryFn: () => call(api.GET("/api/v1/admin/totals")),
  });
  return (
    <>
      <Loaded query={totals} rows={2}>
        {({ links, clicks, users, banned_users, workspaces }) => (
          <Figures>
            <Figure label="Links" value={shortNumber(links)} detail="Not deleted" />
            <Figure label="Clicks" value={shortNumber(clicks)} detail="Without bots" />
            <Figure
              label="Users"
              value={shortNumber(users)}
              detail={`${banned_users ? number(banned_users) : "None"} banned`}
            />
            <Figure label="Workspaces" value={shortNumber(workspaces)} />
          </Figures>
        )}
      </Loaded>
      {isAdmin && (
        <>
          <Health waitingMail={totals.data?.waiting_mail} />
          <Access />
          <UnknownSlugs />
        </>
      )}
    </>
  );
}

function Access(): ReactNode {
  const settings = useQuery({
    queryKey: ["admin", "settings"],
    queryFn: () => call(api.GET("/api/v1/admin/settings")),
  });
  const setSignup = useAction((signup: boolean) => api.PUT("/api/v1/admin/settings", { body: { signup } }));
  const ways = useWaysIn().data;
  const cannotOpen = ways && !ways.mail && !ways.oidc;
  const [isRotating, setRotating] = useState(false);
  return (
    <Card title="Access" flush>
      <Loaded query={settings} rows={2}>
        {({ signup }) => (
          <Rows>
            <Row
              title={
                <>
                  Sign-up <Badge tone={signup ? "accent" : "plain"}>{signup ? "Open" : "Closed"}</Badge>
                </>
              }
              detail={`${signup ? "Anyone can make an account, on the plan “free”." : "Only people who are invited can make an account."}${cannotOpen ? " Sign-up needs mail or single sign-on, to confirm addresses." : ""}`}
            >
              <Button
                disabled={!signup && cannotOpen}
                busy={setSignup.isPending}
                onClick={() => setSignup.mutate(!signup)}
              >
                {signup ? "Close sign-up" : "Open sign-up"}
              </Button>
            </Row>
            <AnonymousSwitch />
            <Row title="Signing key" detail="It signs session tokens, and changes by itself every 30 days.">
              <Button onClick={() => setRotating(true)}>Rotate now</Button>
            </Row>
          </Rows>
        )}
      </Loaded>
      {isRotating && (
        <FormDialog
          title="Rotate the signing key?"
          submit="Rotate"
          onClose={() => setRotating(false)}
          action={() =>
            api.POST("/api/v1/admin/signing-keys").then(() => toast("The signing key is rotated."))
          }
        >
          <p>
            New session tokens are signed with a new key. Nobody is logged out, and API keys go on working.
          </p>
        </FormDialog>
      )}
    </Card>
  );
}

const FIRST_SLUGS = 8;

function UnknownSlugs(): ReactNode {
  const slugs = useQuery({
    queryKey: ["admin", "unknown slugs"],
    queryFn: () => call(api.GET("/api/v1/unknown-slugs")),
  });
  const [showsAll, setShowsAll] = useState(false);
  const empty = <Empty icon={<CircleCheck />} title="Nobody has asked for an unknown slug" />;
  return (
    <Card
      title="Unknown slugs"
      description="The most-requested addresses that lead nowhere. One may be a misprinted link."
      flush
    >
      <Loaded query={slugs}>
        {({ items }) => (
          <>
            {!items.length && empty}
            <Rows>
              {items
                .slice(0, showsAll ? undefined : FIRST_SLUGS)
                .map(({ domain, slug, requests, last_request_at }) => (
                  <Row
                    key={`${domain}/${slug}`}
                    title={
                      <>
                        <span className="font-normal text-muted">{domain}/</span>
                        <bdi>{slug}</bdi>
                      </>
                    }
                    detail={
                      <>
                        Last requested <When time={last_request_at} />
                      </>
                    }
                  >
                    <span className="text-muted tabular-nums">{plural(requests, "request")}</span>
                  </Row>
                ))}
            </Rows>
            {items.length > FIRST_SLUGS && (
              <div className="flex justify-center border-t p-2">
                <Button variant="quiet" onClick={() => setShowsAll(!showsAll)}>
                  {showsAll ? "Show fewer" : `Show all ${items.length}`}
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
