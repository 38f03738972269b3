import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { api, call } from "../../api/client";
import { useAction } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Badge, Row } from "../../ui/layout";
import { Loaded } from "../../ui/states";

const PATH = "/api/v1/admin/anonymous";

export function AnonymousSwitch(): ReactNode {
  const setting = useQuery({ queryKey: ["admin", "anonymous"], queryFn: () => call(api.GET(PATH)) });
  const turn = useAction((enabled: boolean) => api.PUT(PATH, { body: { enabled } }));
  return (
    <Loaded query={setting} rows={1}>
      {({ enabled }) => (
        <Row
          title={
            <>
              Anonymous shortening <Badge tone={enabled ? "accent" : "plain"}>{enabled ? "On" : "Off"}</Badge>
            </>
          }
          detail={
            <>
              {enabled ? "Anyone can" : "It lets anyone"} shorten a URL on the home page, after a CAPTCHA.{" "}
              <Link to="/admin/$section" params={{ section: "plans" }} className="link">
                The plan “anonymous”
              </Link>{" "}
              has the limits, and its rates hold for each address.
            </>
          }
        >
          <Button
            aria-label={`Turn ${enabled ? "off" : "on"} anonymous shortening`}
            busy={turn.isPending}
            onClick={() => turn.mutate(!enabled)}
          >
            Turn {enabled ? "off" : "on"}
          </Button>
        </Row>
      )}
    </Loaded>
  );
}
