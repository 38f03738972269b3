// What several sections show.
import { type UseInfiniteQueryResult, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { Button } from "../../ui/Button";
import { SearchBox, Select } from "../../ui/fields";
import { usePageState, useSearchText } from "../../ui/hooks";
import { Empty } from "../../ui/states";

export function usePlans(): UseQueryResult<Schemas["Plan"][]> {
  return useQuery({
    queryKey: ["admin", "plans"],
    queryFn: async () => (await call(api.GET("/api/v1/admin/plans"))).items,
  });
}

export function useAllLinks(filter: {
  q?: string;
  status?: Schemas["Status"];
  flag?: Schemas["FlagLevel"];
}): UseInfiniteQueryResult<Schemas["Link"][]> {
  return usePages(["admin", "links", filter], (cursor, signal) =>
    call(api.GET("/api/v1/admin/links", { params: { query: { ...filter, cursor } }, signal })),
  );
}

export function Filters({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap gap-2 border-b px-4 py-3">{children}</div>;
}

export function SearchFilter({ label }: { label: string }): ReactNode {
  const [text, setText] = useSearchText();
  return (
    <SearchBox
      label={label}
      className="grow-[8] basis-full sm:basis-48"
      value={text}
      onChange={(event) => setText(event.target.value)}
    />
  );
}

/** A choice that is kept in the address as `name`. `children` are its options. */
export function ChoiceFilter({
  name,
  label,
  any,
  children,
}: {
  name: string;
  label: string;
  any: string;
  children: ReactNode;
}): ReactNode {
  const [state, change] = usePageState();
  return (
    <Select
      bare
      label={label}
      className="grow basis-32"
      value={state[name] ?? ""}
      onChange={(event) => change({ [name]: event.target.value })}
    >
      <option value="">{any}</option>
      {children}
    </Select>
  );
}

/** For a list that the filters in the address leave empty. */
export function NoMatch({ title }: { title: string }): ReactNode {
  const [state, change] = usePageState();
  const clear = (): void => change(Object.fromEntries(Object.keys(state).map((name) => [name, undefined])));
  return (
    <Empty icon={<SearchX />} title={title}>
      <Button className="mt-2 text-ink" onClick={clear}>
        Clear the filters
      </Button>
    </Empty>
  );
}

export function Figures({ children }: { children: ReactNode }): ReactNode {
  return <dl className="grid grid-cols-2 gap-3 lg:grid-cols-4">{children}</dl>;
}

export function Figure({
  label,
  value,
  detail,
}: {
  label: string;
  value: string;
  detail?: string;
}): ReactNode {
  return (
    <div className="card min-w-0 p-4">
      <dt className="text-muted">{label}</dt>
      <dd className="mt-1 font-semibold text-2xl tabular-nums">{value}</dd>
      {detail && <dd className="wrap-anywhere mt-0.5 text-muted text-xs">{detail}</dd>}
    </div>
  );
}
