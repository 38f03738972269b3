import { useQuery } from "@tanstack/react-query";
import { Link, useLocation } from "@tanstack/react-router";
import { FileJson, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { root, send } from "../../api/client";
import { buttonClass } from "../../ui/Button";
import { SearchBox } from "../../ui/fields";
import { usePageState, useSearchText } from "../../ui/hooks";
import { Card, PageTitle, Rows, sideLink, WithSections } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { OperationRow } from "./OperationRow";
import { DefinitionsContext, type OpenApi, type Operation, operationsOf } from "./openapi";

const address = `${root}/api/openapi.json`;

export function ReferencePage(): ReactNode {
  const file = useQuery({
    queryKey: ["openapi"],
    queryFn: async (): Promise<OpenApi> => (await send(new Request(address))).json(),
    staleTime: Number.POSITIVE_INFINITY,
  });
  return (
    <>
      <PageTitle title="API reference">
        <a href={address} className={buttonClass()}>
          <FileJson /> OpenAPI file
        </a>
      </PageTitle>
      <p className="text-muted">
        Everything in this dashboard can be done through the API. The commands expect an{" "}
        <Link to="/settings/$section" params={{ section: "keys" }} className="link">
          API key
        </Link>{" "}
        in <code className="text-xs">$BREVI_KEY</code>, and your own values for the words in capitals.
      </p>
      <Loaded query={file} rows={8}>
        {(file) => (
          <DefinitionsContext value={file.components.schemas}>
            <Operations all={operationsOf(file)} />
          </DefinitionsContext>
        )}
      </Loaded>
    </>
  );
}

/** The file has no order of its own. Tags that are not here come last. */
const order = [
  "links",
  "clicks",
  "tags",
  "domains",
  "webhooks",
  "workspace",
  "account",
  "auth",
  "admin",
  "instance",
];

function tagOf(operation: Operation): string {
  return operation.tags?.[0] ?? "other";
}

function titleOf(tag: string): string {
  return tag.charAt(0).toUpperCase() + tag.slice(1);
}

function matches(operation: Operation, search: string): boolean {
  const { method, path, summary, description, operationId } = operation;
  const text = [method, path, summary, description, operationId, tagOf(operation)].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function Operations({ all }: { all: Operation[] }): ReactNode {
  const [text, setText] = useSearchText();
  const [{ q, tag: chosen }] = usePageState();
  const { hash } = useLocation();
  const present = all.map(tagOf);
  const tags = [...new Set([...order, ...present])].filter((tag) => present.includes(tag));
  const found = all.filter((operation) => matches(operation, text));
  const under = (tag: string | undefined): Operation[] =>
    found.filter((operation) => !tag || tagOf(operation) === tag);
  const links = [undefined, ...tags].map((tag) => (
    <Link
      key={tag ?? ""}
      to="/reference"
      search={{ q, tag }}
      activeOptions={{ exact: true }}
      className={`${sideLink} flex items-baseline justify-between gap-2`}
    >
      {tag ? titleOf(tag) : "All"}{" "}
      <span className="font-normal text-xs tabular-nums">{under(tag).length}</span>
    </Link>
  ));
  return (
    <WithSections label="Groups of operations" links={links}>
      <SearchBox label="Search the API" value={text} onChange={(event) => setText(event.target.value)} />
      {tags
        .filter((tag) => (!chosen || tag === chosen) && under(tag).length)
        .map((tag) => (
          <Card key={tag} title={titleOf(tag)} flush>
            <Rows>
              {under(tag).map((operation) => (
                <OperationRow
                  key={operation.operationId}
                  operation={operation}
                  isTarget={hash === operation.operationId}
                />
              ))}
            </Rows>
          </Card>
        ))}
      {!under(chosen).length && (
        <div className="card">
          <Empty icon={<SearchX />} title="No operation matches">
            <Link to="/reference" search={found.length ? { q } : {}} className="link">
              {found.length ? "Search every group" : "Show all operations"}
            </Link>
          </Empty>
        </div>
      )}
    </WithSections>
  );
}
