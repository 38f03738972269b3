import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Checkbox, Input, Select } from "../../ui/fields";
import { browserZone } from "../../ui/format";
import { type Condition, type Subject, subjects } from "./rules";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

interface Props {
  /** What the API calls the rule's conditions in an error. */
  at: string;
  condition: Condition;
  choices: Subject[];
  /** Whether an earlier condition is on the same query parameter. */
  isRepeat: boolean;
  /** With nothing, it is removed. */
  onChange: (condition?: Condition) => void;
}

export function ConditionRow({ at, condition, choices, isRepeat, onChange }: Props): ReactNode {
  const { subject, isNot, values, name, window } = condition;
  const set = (parts: Partial<Condition>): void => onChange({ ...condition, ...parts });
  return (
    <div className="flex flex-wrap items-start gap-2">
      <Select
        bare
        label="Condition"
        className="w-32 max-sm:flex-1"
        value={subject}
        onChange={(event) =>
          set({ subject: event.target.value as Subject, values: "", window: { tz: browserZone } })
        }
      >
        {[...new Set([subject, ...choices])].map((choice) => (
          <option key={choice} value={choice}>
            {subjects[choice].label}
          </option>
        ))}
      </Select>
      {subject === "query" && (
        <Input
          bare
          name={`${at}.query`}
          label="Parameter's name"
          placeholder="name"
          className="w-28"
          ref={(input) =>
            input?.setCustomValidity(isRepeat ? "A rule has one condition for each parameter." : "")
          }
          value={name}
          onChange={(event) => set({ name: event.target.value })}
        />
      )}
      <Select
        bare
        label="Comparison"
        className="w-24"
        value={isNot ? "not" : "is"}
        onChange={(event) => set({ isNot: event.target.value === "not" })}
      >
        <option value="is">is</option>
        <option value="not">is not</option>
      </Select>
      {subject === "time" ? (
        <WindowFields at={`${at}.time`} window={window} onChange={(window) => set({ window })} />
      ) : (
        <Input
          bare
          name={subject === "query" ? `${at}.query.${name.trim()}` : `${at}.${subject}`}
          label={`${subjects[subject].label} values`}
          placeholder={subjects[subject].example}
          autoCapitalize="none"
          className="grow basis-52 max-sm:order-last"
          value={values}
          onChange={(event) => set({ values: event.target.value })}
        />
      )}
      <Button
        variant="quiet"
        className="ml-auto"
        aria-label="Remove the condition"
        icon={<X />}
        onClick={() => onChange()}
      />
    </div>
  );
}

function WindowFields({
  at,
  window,
  onChange,
}: {
  at: string;
  window: Schemas["RuleWindow"];
  onChange: (window: Schemas["RuleWindow"]) => void;
}): ReactNode {
  const days = window.days?.map((day) => day.toLowerCase()) ?? [];
  const wire = (part: "from" | "to" | "start" | "end" | "tz") => ({
    name: `${at}.${part}`,
    value: window[part] ?? "",
    onChange: (event: { target: { value: string } }): void =>
      onChange({ ...window, [part]: event.target.value }),
  });
  return (
    <div className="order-last grid basis-full gap-3 rounded-lg bg-page p-3 sm:grid-cols-6">
      <Input
        label="From"
        hint={`In ${browserZone}.`}
        type="datetime-local"
        className="sm:col-span-3"
        {...wire("from")}
      />
      <Input label="Until" type="datetime-local" className="sm:col-span-3" {...wire("to")} />
      <Input label="Daily from" type="time" className="sm:col-span-2" {...wire("start")} />
      <Input label="Daily until" type="time" className="sm:col-span-2" {...wire("end")} />
      <Input
        label="Time zone"
        hint="For the hours and days."
        placeholder="UTC"
        className="sm:col-span-2"
        {...wire("tz")}
      />
      <fieldset
        aria-label="Only on these days"
        className="col-span-full flex flex-wrap gap-x-4 gap-y-2 capitalize"
      >
        {DAYS.map((day) => (
          <Checkbox
            key={day}
            label={day}
            checked={days.includes(day)}
            onChange={(event) =>
              onChange({
                ...window,
                days: DAYS.filter((other) => (other === day ? event.target.checked : days.includes(other))),
              })
            }
          />
        ))}
      </fieldset>
    </div>
  );
}
