import { type ReactNode, useId, useState } from "react";
import { useTags } from "../../api/queries";
import { Input } from "../../ui/fields";
import { list } from "./values";

const MAX_SUGGESTIONS = 20;

export function TagsField({ tags }: { tags: string[] }): ReactNode {
  const id = useId();
  const [text, setText] = useState(tags.join(", "));
  const all = useTags().data ?? [];
  const known = [...new Set([...tags, ...all.map(({ name }) => name)])].filter((tag) => list(tag).length > 1);
  // A suggestion is the whole text, with its last tag completed.
  const finished = list(text.slice(0, text.lastIndexOf(",") + 1), known);
  const last = text
    .slice(text.lastIndexOf(",") + 1)
    .trim()
    .toLowerCase();
  const fitting = all.filter(({ name }) => !finished.includes(name) && name.toLowerCase().startsWith(last));
  return (
    <div className="min-w-0">
      <Input
        name="tags"
        label="Tags"
        placeholder="With commas between them"
        autoComplete="off"
        list={id}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {known.map((tag) => (
        <input key={tag} type="hidden" name="known_tags" value={tag} />
      ))}
      <datalist id={id}>
        {fitting.slice(0, MAX_SUGGESTIONS).map(({ name }) => (
          <option key={name} value={[...finished, name].join(", ")} />
        ))}
      </datalist>
    </div>
  );
}
