// Server-sent events through `fetch`, since `EventSource` cannot name a workspace.
import { send } from "../../api/client";

export interface ServerEvent {
  name: string;
  data: string;
}

/** Brevi's events have one line of data each. Its heartbeats are comments, and have none. */
function parse(block: string): ServerEvent[] {
  const field = (name: string): string | undefined =>
    block
      .split("\n")
      .find((line) => line.startsWith(`${name}:`))
      ?.slice(name.length + 1)
      .trim();
  const [name = "message", data] = [field("event"), field("data")];
  return data === undefined ? [] : [{ name, data }];
}

async function* batches(response: Response): AsyncGenerator<ServerEvent[]> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const blocks = (unfinished + part.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    yield blocks.flatMap(parse);
  }
}

/** Resolves once the stream is open. Events that arrive together come as one batch. */
export async function openStream(url: string, signal: AbortSignal): Promise<AsyncGenerator<ServerEvent[]>> {
  return batches(
    await send(new Request(url, { signal, cache: "no-store", headers: { Accept: "text/event-stream" } })),
  );
}
