import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction, usePages } from "../../api/queries";
import { Button } from "../../ui/Button";
import { When } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";

// The first match counts, since each agent also names those that it descends from.
const browsers = Object.entries({
  Edge: /Edg(e|A|iOS)?\//,
  Opera: /OPR\//,
  Firefox: /Firefox\/|FxiOS/,
  Chrome: /Chrome\/|CriOS/,
  Safari: /Safari\//,
});
const systems = Object.entries({
  iOS: /iPhone|iPad/,
  Android: /Android/,
  Windows: /Windows/,
  macOS: /Macintosh/,
  ChromeOS: /CrOS/,
  Linux: /Linux/,
});

/** Such as "Firefox on Linux". */
function describe(agent: string): string {
  const [browser, system] = [browsers, systems].map(
    (signs) => signs.find(([, sign]) => sign.test(agent))?.[0],
  );
  if (!browser) return agent || "An unknown program";
  return system ? `${browser} on ${system}` : browser;
}

export function Sessions(): ReactNode {
  const sessions = usePages(["sessions"], (cursor, signal) =>
    call(api.GET("/api/v1/me/sessions", { params: { query: { cursor, limit: 10 } }, signal })),
  );
  return (
    <Card title="Sessions" description="Where you are logged in." flush>
      <Paged query={sessions} empty={<Empty title="No sessions" />}>
        {(items) => (
          <Rows>
            {items.map((session) => (
              <Session key={session.id} session={session} />
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}

function Session({ session }: { session: Schemas["Session"] }): ReactNode {
  const { id, agent, address, current, created_at, last_used_at } = session;
  const revoke = useAction(() => api.DELETE("/api/v1/me/sessions/{id}", byId(id)), "The session has ended.");
  const detail = (
    <>
      {address && `${address} · `}Started <When time={created_at} />
      {last_used_at && !current && (
        <>
          {" "}
          · Used <When time={last_used_at} />
        </>
      )}
    </>
  );
  return (
    <Row title={<bdi title={agent}>{describe(agent)}</bdi>} detail={detail}>
      {current ? (
        <Badge tone="good">This one</Badge>
      ) : (
        <Button
          aria-label={`Revoke ${describe(agent)}`}
          busy={revoke.isPending}
          onClick={() => revoke.mutate()}
        >
          Revoke
        </Button>
      )}
    </Row>
  );
}
