// Labelled controls. Inside a `Form`, each shows the error of the API field that has its `name`.
import { Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { useFieldError } from "./Form";

interface Labelled {
  label: string;
  /** The label is then for screen readers only. */
  bare?: boolean;
  hint?: ReactNode;
  /** For the whole field. */
  className?: string;
}

interface Wiring {
  id: string;
  name?: string;
  "aria-invalid"?: true;
  "aria-describedby"?: string;
}

export function Field({
  name,
  id,
  label,
  bare,
  hint,
  className = "",
  control,
}: Labelled & { name?: string; id?: string; control: (wiring: Wiring) => ReactNode }): ReactNode {
  const ownId = useId();
  const error = useFieldError(name);
  const note = error ?? hint;
  return (
    <div className={`flex min-w-0 flex-col gap-1.5 ${className}`}>
      <label htmlFor={id ?? ownId} className={bare ? "sr-only" : "font-medium"}>
        {label}
      </label>
      {control({
        id: id ?? ownId,
        name,
        "aria-invalid": error ? true : undefined,
        "aria-describedby": note ? `${ownId}-note` : undefined,
      })}
      {note && (
        <p
          id={`${ownId}-note`}
          role={error ? "alert" : undefined}
          className={`wrap-anywhere text-xs ${error ? "text-bad" : "text-muted"}`}
        >
          {note}
        </p>
      )}
    </div>
  );
}

/** Gives a `Field` its own props, and `control` the rest. */
function labelled<Props extends Labelled & { name?: string; id?: string }>(
  { label, bare, hint, className, name, id, ...rest }: Props,
  control: (props: Omit<Props, keyof Labelled | "name" | "id"> & Wiring) => ReactNode,
): ReactNode {
  return (
    <Field
      {...{ label, bare, hint, className, name, id }}
      control={(wiring) => control({ ...rest, ...wiring })}
    />
  );
}

export function Input(props: Labelled & ComponentProps<"input">): ReactNode {
  const max = props.type === "datetime-local" ? "9999-12-31T23:59" : undefined;
  return labelled(props, (rest) => <input className="control" max={max} {...rest} />);
}

export function Textarea(props: Labelled & ComponentProps<"textarea">): ReactNode {
  return labelled(props, (rest) => <textarea className="control py-2" dir="auto" {...rest} />);
}

export function Select(props: Labelled & ComponentProps<"select">): ReactNode {
  return labelled(props, (rest) => <select className="control truncate" {...rest} />);
}

export function Checkbox({
  label,
  hint,
  className = "",
  ...rest
}: Omit<Labelled, "bare"> & ComponentProps<"input">): ReactNode {
  return (
    <label className={`flex items-start gap-2.5 ${className}`}>
      <input type="checkbox" className="mt-0.5 size-4 shrink-0" {...rest} />
      <span>
        {label}
        {hint && <span className="block text-muted text-xs">{hint}</span>}
      </span>
    </label>
  );
}

/** A checkbox for each of `options`, which are a value and what it means. */
export function Choices({
  name,
  label,
  options,
  initial,
}: {
  name: string;
  label: string;
  options: [string, string][];
  initial: string[];
}): ReactNode {
  const error = useFieldError(name);
  return (
    <fieldset className="flex flex-col gap-2">
      <legend className="mb-2 font-medium">{label}</legend>
      {options.map(([value, meaning]) => (
        <Checkbox
          key={value}
          name={name}
          value={value}
          label={value}
          hint={meaning}
          defaultChecked={initial.includes(value)}
          aria-invalid={Boolean(error)}
        />
      ))}
      {error && (
        <p role="alert" className="text-bad text-xs">
          {error}
        </p>
      )}
    </fieldset>
  );
}

export function SearchBox({
  label,
  className = "",
  ...rest
}: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <div className={`relative min-w-0 ${className}`}>
      <Search className="pointer-events-none absolute top-2.5 left-3 size-4 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        className="control pl-9"
        {...rest}
      />
    </div>
  );
}
