import { ChevronRight } from "lucide-react";
import { type ReactNode, useContext, useState } from "react";
import { number } from "../../ui/format";
import { DefinitionsContext, innermost, type Resolved, resolve, type Schema, typeName } from "./openapi";

/** A description, whose only markup is code between backticks. */
export function Prose({ text }: { text: string }): ReactNode {
  return [...text.matchAll(/`([^`]+)`|`?[^`]+/g)].map(({ 0: words, 1: code, index }) =>
    code ? (
      <code key={index} className="rounded bg-sunken px-1 text-ink text-xs">
        {code}
      </code>
    ) : (
      words
    ),
  );
}

export function FieldList({ children }: { children: ReactNode }): ReactNode {
  return <ul className="divide-y rounded-lg border">{children}</ul>;
}

/** The fields of an object, or the alternatives of a choice. Anything else has none. */
export function Fields({ schema }: { schema: Schema }): ReactNode {
  const { properties, required = [], oneOf } = innermost(schema, useContext(DefinitionsContext));
  if (oneOf)
    return (
      <FieldList>
        {oneOf.map((choice, index) => (
          <FieldRow key={JSON.stringify(choice)} name={index ? "or" : "either"} schema={choice} />
        ))}
      </FieldList>
    );
  if (!properties) return null;
  const fields = Object.entries(properties).sort(
    ([a], [b]) => Number(required.includes(b)) - Number(required.includes(a)),
  );
  return (
    <FieldList>
      {fields.map(([name, field]) => (
        <FieldRow key={name} name={name} schema={field} isRequired={required.includes(name)} />
      ))}
    </FieldList>
  );
}

function boundsOf({ minimum, maximum, maxLength, maxItems, default: usual }: Resolved): string[] {
  const bounds = [
    minimum && `at least ${number(minimum)}`,
    maximum !== undefined && `at most ${number(maximum)}`,
    maxLength && `up to ${number(maxLength)} characters`,
    maxItems && `up to ${number(maxItems)} items`,
    usual !== undefined && usual !== null && `${JSON.stringify(usual)} by default`,
  ];
  return bounds.filter((bound) => typeof bound === "string");
}

export function FieldRow({
  name,
  schema,
  isRequired,
  description,
  startsOpen = false,
}: {
  startsOpen?: boolean;
  name: string;
  schema: Schema;
  isRequired?: boolean;
  description?: string;
}): ReactNode {
  const definitions = useContext(DefinitionsContext);
  const [isOpen, setOpen] = useState(startsOpen);
  const resolved = resolve(schema, definitions);
  const inner = innermost(schema, definitions);
  const text = description ?? resolved.description;
  const parts = inner.oneOf ? "alternatives" : inner.properties && "fields";
  return (
    <li className="flex flex-col gap-1 px-3 py-2">
      <div className="wrap-anywhere flex flex-wrap items-baseline gap-x-2 text-xs">
        <code className="font-semibold">{name}</code>
        <span className="text-muted">
          {[typeName(schema, definitions), ...boundsOf(resolved)].join(" · ")}
        </span>
        {isRequired && <span className="text-warn">required</span>}
      </div>
      {text && (
        <p className="wrap-anywhere text-muted">
          <Prose text={text} />
        </p>
      )}
      {inner.enum && (
        <p className="flex flex-wrap items-baseline gap-1 text-muted text-xs">
          One of{" "}
          {inner.enum.map(String).map((value) => (
            <code key={value} className="wrap-anywhere rounded bg-sunken px-1 text-ink">
              {value}
            </code>
          ))}
        </p>
      )}
      {parts && (
        <button
          type="button"
          aria-expanded={isOpen}
          className="flex min-h-6 items-center gap-1 self-start rounded font-medium text-accent text-xs"
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight className={`size-3.5 ${isOpen ? "rotate-90" : ""}`} />
          {isOpen ? "Hide" : "Show"} {parts}
          <span className="sr-only"> of {name}</span>
        </button>
      )}
      {isOpen && parts && (
        <div className="-mr-2 mb-1 sm:mr-0">
          <Fields schema={schema} />
        </div>
      )}
    </li>
  );
}
