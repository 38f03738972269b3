// Starts an import on the server, and reads how far it is.
import { queryOptions } from "@tanstack/react-query";
import { api, byId, call, type Operations, root, type Schemas, send } from "../../api/client";

export type Job = Schemas["ImportJob"];

type Query = NonNullable<Operations["start_import"]["parameters"]["query"]>;

export interface Options extends Pick<Query, "into" | "update" | "encoding" | "date_order"> {
  /** What the user says that some columns hold, by their names. Null leaves one out. */
  columns?: ReadonlyMap<string, Schemas["ImportField"] | null>;
}

export interface Upload {
  file: File;
  options: Options;
  isDry: boolean;
}

const MAX_BYTES = 2 ** 30;

export async function startJob({ file, options, isDry }: Upload): Promise<Job> {
  if (file.size > MAX_BYTES) throw new Error("the file is over 1 GiB; import it on the command line");
  // A browser does not send a file that has changed since it was chosen, and `fetch` would not say why.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error("the file has changed or cannot be read; choose it again");
    });
  const columns = options.columns && JSON.stringify(Object.fromEntries(options.columns));
  const query: Query = { ...options, columns, dry_run: isDry };
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const request = new Request(`${root}/api/v1/imports?${new URLSearchParams(given)}`, {
    method: "POST",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });
  return (await send(request)).json();
}

export const jobQuery = (id: string) =>
  queryOptions({
    queryKey: ["import", id],
    queryFn: () => call(api.GET("/api/v1/imports/{id}", byId(id))),
  });

export const isRunning = (job: Job): boolean => job.state === "running";

/** The last day's imports, without the dry runs. */
export const recentJobsQuery = queryOptions({
  queryKey: ["imports"],
  queryFn: async ({ signal }) => {
    const page = await call(api.GET("/api/v1/imports", { params: { query: { limit: 1000 } }, signal }));
    return page.items.filter((job) => !job.dry_run);
  },
  refetchInterval: ({ state }) => (state.data?.some(isRunning) ? 1000 : false),
});
