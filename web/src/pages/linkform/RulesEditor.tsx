import { ArrowDown, ArrowUp, Plus, Trash2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Input } from "../../ui/fields";
import { browserZone } from "../../ui/format";
import { Menu, MenuItem } from "../../ui/Menu";
import { ConditionRow } from "./ConditionRow";
import { RuleTester } from "./RuleTester";
import {
  condition,
  type Draft,
  draft,
  replaced,
  type Subject,
  subjects,
  toDraft,
  toRule,
  type Way,
  way,
} from "./rules";

/** `original` is the destination that the UTM fields follow. */
export function RulesEditor({ rules, original }: { rules: Schemas["Rule"][]; original: string }): ReactNode {
  const [drafts, setDrafts] = useState(() => rules.map(toDraft));
  const move = (from: number, to: number): void =>
    setDrafts(drafts.toSpliced(from, 1).toSpliced(to, 0, drafts[from] as Draft));
  return (
    <>
      <input type="hidden" name="rules" value={JSON.stringify(drafts.map(toRule))} />
      <p className="text-muted">
        The first rule that matches decides. Everyone else goes to the link's own destination.
      </p>
      {drafts.map((rule, index) => (
        <RuleCard
          key={rule.key}
          rule={rule}
          index={index}
          onChange={(rule) => setDrafts(replaced(drafts, rule))}
        >
          <Button
            variant="quiet"
            aria-label="Move up"
            icon={<ArrowUp />}
            disabled={index === 0}
            onClick={() => move(index, index - 1)}
          />
          <Button
            variant="quiet"
            aria-label="Move down"
            icon={<ArrowDown />}
            disabled={index === drafts.length - 1}
            onClick={() => move(index, index + 1)}
          />
          <Button
            variant="quiet"
            aria-label="Remove the rule"
            icon={<Trash2 />}
            onClick={() => setDrafts(drafts.toSpliced(index, 1))}
          />
        </RuleCard>
      ))}
      <div className="flex flex-wrap gap-2">
        <Button
          icon={<Plus />}
          onClick={() => setDrafts([...drafts, draft([condition("country")], [way()])])}
        >
          Add a rule
        </Button>
        <Button icon={<Plus />} onClick={() => setDrafts([...drafts, draft([], [way(), way()])])}>
          Add a split
        </Button>
      </div>
      {drafts.length > 0 && <RuleTester original={original} />}
    </>
  );
}

function RuleCard({
  rule,
  index,
  onChange,
  children,
}: {
  rule: Draft;
  index: number;
  onChange: (rule: Draft) => void;
  children: ReactNode;
}): ReactNode {
  const { conditions, ways } = rule;
  const at = `rules[${index}]`;
  const unused = (Object.keys(subjects) as Subject[]).filter(
    (subject) => subject === "query" || conditions.every((other) => other.subject !== subject),
  );
  return (
    <fieldset aria-label={`Rule ${index + 1}`} className="flex min-w-0 flex-col gap-3 rounded-lg border p-3">
      <div className="flex items-start">
        <Input
          bare
          name={`${at}.name`}
          label="Name in statistics"
          placeholder={`Rule ${index + 1}`}
          className="mr-auto max-w-56"
          value={rule.name}
          onChange={(event) => onChange({ ...rule, name: event.target.value })}
        />
        {children}
      </div>
      {conditions.map((own) => (
        <ConditionRow
          key={own.key}
          at={`${at}.when`}
          condition={own}
          choices={unused}
          isRepeat={
            conditions.find((other) => other.subject === "query" && other.name.trim() === own.name.trim()) !==
            own
          }
          onChange={(changed) =>
            onChange({
              ...rule,
              conditions: changed
                ? replaced(conditions, changed)
                : conditions.filter((other) => other !== own),
            })
          }
        />
      ))}
      <p className="font-medium text-muted text-xs">
        {conditions.length ? "Then go to" : "Everyone goes to"}
        {ways.length > 1 && " one of"}
      </p>
      {ways.map((own, number) => (
        <WayRow
          key={own.key}
          at={ways.length > 1 ? `${at}.split[${number}]` : at}
          way={own}
          all={ways}
          onChange={(changed) =>
            onChange({ ...rule, ways: changed ? replaced(ways, changed) : ways.toSpliced(number, 1) })
          }
        />
      ))}
      <div className="-ml-2 flex flex-wrap">
        <Menu
          label="Add a condition"
          align="start"
          trigger={
            <>
              <Plus />
              Condition
            </>
          }
        >
          {unused.map((subject) => (
            <MenuItem
              key={subject}
              onSelect={() =>
                onChange({
                  ...rule,
                  conditions: [...conditions, condition(subject, { window: { tz: browserZone } })],
                })
              }
            >
              {subjects[subject].label}
            </MenuItem>
          ))}
        </Menu>
        <Button variant="quiet" icon={<Plus />} onClick={() => onChange({ ...rule, ways: [...ways, way()] })}>
          Variant
        </Button>
      </div>
    </fieldset>
  );
}

function WayRow({
  at,
  way,
  all,
  onChange,
}: {
  at: string;
  way: Way;
  all: Way[];
  onChange: (way?: Way) => void;
}): ReactNode {
  const letter = String.fromCharCode(65 + all.indexOf(way));
  const total = all.reduce((sum, other) => sum + Number(other.weight), 0);
  const wire = (part: "url" | "name" | "weight") => ({
    bare: true,
    name: `${at}.${part}`,
    value: way[part],
    onChange: (event: { target: { value: string } }): void =>
      onChange({ ...way, [part]: event.target.value }),
  });
  if (all.length === 1)
    return <Input label="Destination" placeholder="https://" inputMode="url" {...wire("url")} />;
  return (
    <div className="flex flex-wrap items-start gap-2">
      <Input
        label={`Destination ${letter}`}
        placeholder="https://"
        inputMode="url"
        className="grow basis-56"
        {...wire("url")}
      />
      <Input label={`Name of ${letter}`} placeholder={letter} className="w-20" {...wire("name")} />
      <Input
        label={`Weight of ${letter}`}
        type="number"
        min={0}
        max={10_000}
        className="w-20"
        {...wire("weight")}
      />
      <span className="w-9 py-2 text-right text-muted tabular-nums">
        {total ? Math.round((100 * Number(way.weight)) / total) : 0}%
      </span>
      <Button variant="quiet" aria-label={`Remove ${letter}`} icon={<X />} onClick={() => onChange()} />
    </div>
  );
}
