// Drives the Shlink API with Shlink's own client. The Rust tests start it, with an address and a key.
import assert from "node:assert/strict";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";

const [baseUrl, apiKey] = process.argv.slice(2);
const shlink = new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey });
const refuses = (call, code, more = {}) =>
  assert.rejects(call, { type: `https://shlink.io/api/error/${code}`, ...more });
const codes = async (query) =>
  (await shlink.listShortUrls(query)).data.map((link) => link.shortCode).join(" ");
const [guide, old] = [{ shortCode: "guide" }, { shortCode: "old/one" }];

assert.equal((await shlink.health()).status, "pass");
await refuses(
  new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey: "x" }).listTags(),
  "invalid-api-key",
);

const request = {
  longUrl: "https://example.com/guide",
  customSlug: "guide",
  tags: ["news", "help"],
  maxVisits: 9,
};
const made = await shlink.createShortUrl({
  ...request,
  title: "Docs",
  validUntil: "2099-01-01T02:00:00+02:00",
});
assert.deepEqual(
  [made.shortUrl, made.domain, made.forwardQuery],
  ["https://s.example.com/guide", null, true],
);
assert.deepEqual(made.meta, { validSince: null, validUntil: "2099-01-01T00:00:00+00:00", maxVisits: 9 });
await refuses(shlink.createShortUrl(request), "non-unique-slug", { status: 400, customSlug: "guide" });
await refuses(shlink.createShortUrl({ longUrl: "no url" }), "invalid-data", { invalidElements: ["longUrl"] });
const edited = await shlink.updateShortUrl(guide, { validUntil: null, longUrl: request.longUrl });
assert.deepEqual([edited.meta.validUntil, edited.title], [null, "Docs"]);
assert.equal((await shlink.createShortUrl({ ...request, findIfExists: true })).shortCode, "guide");
assert.equal(
  (await shlink.getShortUrl({ ...guide, domain: "go.example.org" })).longUrl,
  "https://example.com/go",
);

assert.equal(await codes({ tags: ["news", "help"], tagsMode: "all" }), "guide");
assert.equal(
  await codes({ tags: ["news", "help"], orderBy: { field: "visits", dir: "DESC" } }),
  "old/one guide",
);
assert.equal(
  await codes({ excludeTags: ["help"], orderBy: { field: "longUrl", dir: "ASC" } }),
  "guide old/one",
);
assert.equal(await codes({ searchTerm: "OLD", endDate: "2020-06-01T00:00:00+00:00" }), "old/one");
const page = await shlink.listShortUrls({ page: "2", itemsPerPage: 2 });
assert.deepEqual(page.pagination, {
  currentPage: 2,
  pagesCount: 2,
  itemsPerPage: 2,
  itemsInCurrentPage: 1,
  totalItems: 3,
});

const conditions = [
  { type: "device", matchKey: null, matchValue: "mobile" },
  { type: "query-param", matchKey: "a", matchValue: "1" },
];
await shlink.setShortUrlRedirectRules(guide, {
  redirectRules: [{ longUrl: "https://example.com/m", conditions }],
});
const { redirectRules } = await shlink.getShortUrlRedirectRules(guide);
assert.deepEqual(redirectRules, [{ longUrl: "https://example.com/m", conditions, priority: 1 }]);

const { data, pagination } = await shlink.getShortUrlVisits(old, { page: 1, itemsPerPage: 2 });
assert.deepEqual(
  [data[0].potentialBot, data[1].visitLocation.countryCode, pagination.totalItems],
  [true, "DE", 4],
);
assert.equal(
  (await shlink.getTagVisits("news", { excludeBots: true, page: 2, itemsPerPage: 2 })).data.length,
  1,
);
assert.equal((await shlink.getNonOrphanVisits({ endDate: "2024-01-01T10:00:00+00:00" })).data.length, 3);
assert.equal((await shlink.getDomainVisits("go.example.org")).data.length, 0);
assert.equal((await shlink.getOrphanVisits()).data.length, 0);
assert.deepEqual((await shlink.getVisitsOverview()).nonOrphanVisits, { total: 4, nonBots: 3, bots: 1 });

await refuses(shlink.editTag({ oldName: "news", newName: "help" }), "tag-conflict");
await shlink.editTag({ oldName: "news", newName: "press" });
await shlink.deleteTags(["help"]);
const visitsSummary = { total: 4, nonBots: 3, bots: 1 };
assert.deepEqual((await shlink.tagsStats()).data, [{ tag: "press", shortUrlsCount: 2, visitsSummary }]);

await shlink.editDomainRedirects({ domain: "go.example.org", baseUrlRedirect: "https://example.com/root" });
const domains = (await shlink.listDomains()).data.map((one) => [
  one.domain,
  one.isDefault,
  one.redirects.baseUrlRedirect,
]);
assert.deepEqual(domains, [
  ["s.example.com", true, null],
  ["go.example.org", false, "https://example.com/root"],
]);

assert.deepEqual(await shlink.deleteShortUrlVisits(old), { deletedVisits: 4 });
await shlink.deleteShortUrl(guide);
await refuses(shlink.getShortUrl(guide), "short-url-not-found", { shortCode: "guide" });
process.stdout.write("done\n");
