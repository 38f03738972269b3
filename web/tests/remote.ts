// A server on loopback for Brevi to fetch from and post to. A test that makes Brevi fetch names no other address.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Locator, Page } from "@playwright/test";
import { test as base, expectAccessible, freePort } from "./site";

export interface Remote {
  /** It has no final slash. */
  url: string;
  /** The status of each path that does not answer 200. A page's title is "Page at" and its path. */
  statuses: Map<string, number>;
  /** The body of each path that is not such a page. */
  bodies: Map<string, string>;
  requests: { path: string; headers: IncomingHttpHeaders; body: string }[];
}

export const test = base.extend<{ remote: Remote }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  settings: async ({}, use) =>
    use({
      BREVI_FETCH_NETWORKS: "127.0.0.1/32",
      BREVI_ALLOW_PRIVATE_TARGETS: "true",
      BREVI_CHECK_EVERY_SECS: "1",
      BREVI_DNS_SERVER: `127.0.0.1:${await freePort()}`,
    }),
  // biome-ignore lint/correctness/noEmptyPattern: as above
  remote: async ({}, use) => {
    const remote: Remote = { url: "", statuses: new Map(), bodies: new Map(), requests: [] };
    const server = createServer(async (request, response) => {
      const { url: path = "", headers } = request;
      remote.requests.push({ path, headers, body: await text(request).catch(() => "") });
      response.writeHead(remote.statuses.get(path) ?? 200, { "content-type": "text/html" });
      response.end(remote.bodies.get(path) ?? `<title>Page at ${path}</title>`);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    remote.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await use(remote);
    server.close();
    server.closeAllConnections();
  },
});

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

/** On a phone in the dark, and then on a desktop, as which it leaves the page. */
export async function expectAccessibleAtBothWidths(page: Page): Promise<void> {
  for (const [width, colorScheme] of [
    [360, "dark"],
    [1280, "light"],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await expectAccessible(page);
  }
}
