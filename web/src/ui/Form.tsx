// A form that sends itself, keeps what was typed, and shows an error at the field that it names.
import { useMutation } from "@tanstack/react-query";
import {
  createContext,
  type FormEvent,
  type ReactNode,
  useContext,
  useEffect,
  useRef,
  useState,
} from "react";
import { ApiError } from "../api/client";
import { sentence } from "../api/queries";
import { Button, type Variant } from "./Button";
import { Note } from "./states";

export interface Values {
  /** Exactly as typed, or empty. */
  text(name: string): string;
  /** Trimmed, or null if that leaves nothing. */
  optional(name: string): string | null;
  checked(name: string): boolean;
  all(name: string): string[];
}

export function readValues(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const text = (name: string): string => String(data.get(name) ?? "");
  return {
    text,
    optional: (name) => text(name).trim() || null,
    checked: (name) => data.has(name),
    all: (name) => data.getAll(name).map(String),
  };
}

const FormState = createContext<{ error: Error | null; isBusy: boolean }>({ error: null, isBusy: false });

/** The message for the field `name`, or for a part of it such as `tags[2]`. */
export function useFieldError(name: string | undefined): string | undefined {
  const { error } = useContext(FormState);
  const field = error instanceof ApiError ? error.field : undefined;
  if (!error || !field || (field !== name && field.replace(/\[\d+\]$/, "") !== name)) return undefined;
  return sentence(error.message.replace(`${field}: `, ""));
}

function reveal(field: Element): void {
  for (let fold = field.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
}

export interface FormProps {
  /** Everything that has been read from the API is read again once this has succeeded. */
  action: (values: Values, form: HTMLFormElement) => Promise<unknown>;
  className?: string;
  label?: string;
  children: ReactNode;
}

export function Form({ action, className = "flex flex-col gap-4", label, children }: FormProps): ReactNode {
  const element = useRef<HTMLFormElement>(null);
  const { mutate, error, isPending } = useMutation({ mutationFn: (sent: Promise<unknown>) => sent });
  const [hasNoField, setHasNoField] = useState(false);
  useEffect(() => {
    const invalid = error && element.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    if (invalid) reveal(invalid);
    invalid?.focus();
    setHasNoField(Boolean(error && !invalid));
  }, [error]);
  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    event.stopPropagation();
    // It starts within the event, while the browser still allows a copy.
    if (!isPending) mutate((async (form) => action(readValues(form), form))(event.currentTarget));
  }
  return (
    <FormState value={{ error, isBusy: isPending }}>
      <form
        ref={element}
        aria-label={label}
        className={className}
        onSubmit={onSubmit}
        onInvalidCapture={(event) => reveal(event.target as Element)}
      >
        {children}
        {error && hasNoField && (
          <div className="col-span-full basis-full">
            <Note tone="bad">{sentence(error.message)}</Note>
          </div>
        )}
      </form>
    </FormState>
  );
}

export function Submit({
  variant = "primary",
  className,
  children,
}: {
  variant?: Variant;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Button type="submit" variant={variant} className={className} busy={useContext(FormState).isBusy}>
      {children}
    </Button>
  );
}
