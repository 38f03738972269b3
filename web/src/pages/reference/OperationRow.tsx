import { useNavigate } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useContext, useEffect, useRef, useState } from "react";
import { CopyBox, CopyButton } from "../../ui/Button";
import { Badge } from "../../ui/layout";
import { type Tone, tones } from "../../ui/states";
import { curlLine } from "./curl";
import { type Body, DefinitionsContext, isPublic, type Operation } from "./openapi";
import { FieldList, FieldRow, Fields, Prose } from "./SchemaView";

const methodTones: Record<string, Tone | undefined> = {
  GET: "accent",
  POST: "good",
  PUT: "warn",
  PATCH: "warn",
  DELETE: "bad",
};

/** `isTarget` says that the address's fragment names it. */
export function OperationRow({
  operation,
  isTarget,
}: {
  operation: Operation;
  isTarget: boolean;
}): ReactNode {
  const { operationId, method, path, summary } = operation;
  const navigate = useNavigate();
  const element = useRef<HTMLLIElement>(null);
  const [isOpen, setOpen] = useState(false);
  const wasOpenedHere = useRef(false);
  useEffect(() => {
    if (isTarget) setOpen(true);
    if (isTarget && !wasOpenedHere.current) requestAnimationFrame(() => element.current?.scrollIntoView());
    wasOpenedHere.current = false;
  }, [isTarget]);
  function toggle(): void {
    setOpen(!isOpen);
    if (isOpen !== isTarget) return;
    wasOpenedHere.current = !isOpen;
    void navigate({
      to: ".",
      search: true,
      hash: isOpen ? undefined : operationId,
      replace: true,
      resetScroll: false,
      hashScrollIntoView: false,
    });
  }
  return (
    <li ref={element} id={operationId} className="scroll-mt-4">
      <h3>
        <button
          type="button"
          aria-expanded={isOpen}
          className="flex w-full items-center gap-3 rounded-xl px-4 py-3 text-left -outline-offset-2"
          onClick={toggle}
        >
          <span
            className={`w-14 shrink-0 rounded-md py-0.5 text-center font-semibold text-xs ${tones[methodTones[method] ?? "plain"]}`}
          >
            {method}
          </span>{" "}
          <span className="flex min-w-0 flex-1 flex-col gap-x-4 gap-y-0.5 lg:flex-row lg:items-baseline lg:justify-between">
            <span className="font-medium">{summary}</span>{" "}
            <code className="wrap-anywhere text-muted text-xs">{path}</code>
          </span>
          <ChevronRight
            className={`size-4 shrink-0 text-muted transition-transform ${isOpen ? "rotate-90" : ""}`}
          />
        </button>
      </h3>
      {isOpen && <Details operation={operation} />}
    </li>
  );
}

const places = [
  ["path", "Path parameters"],
  ["query", "Query parameters"],
  ["header", "Headers"],
] as const;

function Details({ operation }: { operation: Operation }): ReactNode {
  const definitions = useContext(DefinitionsContext);
  const { operationId, description, parameters = [], requestBody, responses } = operation;
  return (
    <div className="flex flex-col gap-4 px-4 pb-4">
      {description && (
        <p className="wrap-anywhere">
          <Prose text={description} />
        </p>
      )}
      <div>
        <CopyBox text={curlLine(operation, definitions)} label="Copy the command" />
        <div className="mt-1 flex flex-wrap items-center justify-between gap-x-2 text-muted text-xs">
          {isPublic(operation) ? "It needs no credentials." : "It needs an API key or a session."}
          <CopyButton text={new URL(`reference#${operationId}`, document.baseURI).href} label="Copy a link">
            Copy a link
          </CopyButton>
        </div>
      </div>
      {places.map(([place, title]) => {
        const here = parameters.filter((parameter) => parameter.in === place);
        return (
          here.length > 0 && (
            <Part key={place} title={title}>
              <FieldList>
                {here.map(({ name, schema = {}, required, description }) => (
                  <FieldRow
                    key={name}
                    name={name}
                    schema={schema}
                    isRequired={required}
                    description={description}
                  />
                ))}
              </FieldList>
            </Part>
          )
        );
      })}
      {requestBody && (
        <Part title="Request body">
          {Object.entries(requestBody.content ?? {}).map(([type, { schema = {} }]) => (
            <Fields key={type} schema={schema} />
          ))}
        </Part>
      )}
      <Part title="Responses">
        {Object.entries(responses).map(([status, body], index) => (
          <Reply key={status} status={status} body={body} isMain={index === 0} />
        ))}
      </Part>
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <h4 className="font-semibold">{title}</h4>
      {children}
    </div>
  );
}

/** The fields of the main reply show from the start. */
function Reply({
  isMain,
  status,
  body: { description = "", content = {} },
}: {
  status: string;
  body: Body;
  isMain: boolean;
}): ReactNode {
  const isError = status === "default";
  return (
    <div className="flex flex-col gap-2">
      <p className="wrap-anywhere">
        <Badge tone={isError ? "bad" : "good"}>{isError ? "Error" : status}</Badge>{" "}
        <Prose text={description} />
      </p>
      {Object.keys(content).length > 0 && (
        <FieldList>
          {Object.entries(content).map(([type, { schema = {} }]) => (
            <FieldRow key={type} name={type} schema={schema} startsOpen={isMain} />
          ))}
        </FieldList>
      )}
    </div>
  );
}
