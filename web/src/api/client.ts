// The REST API, typed from its OpenAPI file.
import createClient from "openapi-fetch";
import { usePreferences } from "../shell/preferences";
import type { components, operations, paths } from "./schema";

export type Schemas = components["schemas"];
export type Operations = operations;

/** Where the API's own paths start. It has no final slash. */
export const root: string = new URL("..", document.baseURI).href.replace(/\/$/, "");

export class ApiError extends Error {
  /** 0 if no reply came. */
  readonly status: number;
  readonly code: Schemas["ErrorCode"] | undefined;
  readonly field: string | undefined;

  constructor(status: number, problem?: Schemas["Error"]) {
    super(problem?.message ?? (status ? `The server answered ${status}.` : "The server cannot be reached."));
    this.status = status;
    this.code = problem?.code;
    this.field = problem?.details[0]?.field;
  }

  /** A refusal that needs no call. */
  static inField(field: string, message: string): ApiError {
    return new ApiError(400, {
      code: "INVALID_REQUEST",
      message,
      details: [{ field, description: message }],
      request_id: "",
      timestamp: "",
    });
  }
}

let csrfToken = "";

export function setCsrfToken(token: string): void {
  csrfToken = token;
}

/** `fetch` as the signed-in user, in their workspace. It throws an `ApiError` unless the reply is a success. */
export async function send(request: Request): Promise<Response> {
  const { workspace } = usePreferences.getState();
  request.headers.set("X-CSRF-Token", csrfToken);
  if (workspace && !request.headers.has("X-Workspace")) request.headers.set("X-Workspace", workspace);
  const response = await fetch(request).catch((error: Error) => {
    throw error.name === "AbortError" ? error : new ApiError(0);
  });
  if (response.ok) return response;
  throw new ApiError(response.status, (await response.json().catch(() => undefined))?.error);
}

export const api = createClient<paths>({ baseUrl: root, fetch: send });

/** The body of a call that `api` makes. */
export async function call<T>(request: Promise<{ data?: T }>): Promise<T> {
  return (await request).data as T;
}

/** The part of a call's options that names `id` in its path. */
export function byId(id: string): { params: { path: { id: string } } } {
  return { params: { path: { id } } };
}

/** Hands a file to the browser to save. */
export function saveFile(file: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
