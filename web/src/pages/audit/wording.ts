// An entry of the audit trail in plain words.
import { ANONYMOUS_WORKSPACE } from "../../api/anonymous";
import type { Schemas } from "../../api/client";

type Entry = Schemas["AuditEntry"];

/** What follows the actor. A name in braces is a value of the entry, and the text after `|` stands in for an erased one. */
export const phrases: Record<string, string | undefined> = {
  "instance.created": "set up this instance",
  "instance.settings_updated": "changed the instance's settings",
  "instance.signing_key_rotated": "rotated the signing key",
  "instance.setup_link_made": "made a setup link",
  "plan.set": "saved the plan {name}",
  "plan.deleted": "deleted the plan {name}",
  "list.added": "added to the admins' list",
  "list.removed": "removed an entry from the admins' list",
  "user.created": "created {account}",
  "user.updated": "changed {account}",
  "user.erased": "erased an account",
  "auth.logged_in": "logged in",
  "auth.logged_out": "logged out",
  "auth.failed": "failed to sign in to {account|an unknown account}",
  "auth.failure_burst": "saw many failed sign-ins",
  "auth.session_revoked": "ended a session",
  "auth.reset_requested": "asked to reset the password of {user}",
  "auth.password_reset": "reset their password",
  "auth.password_changed": "changed their password",
  "auth.totp_enabled": "turned on two-step login",
  "auth.totp_disabled": "turned off two-step login for {account}",
  "auth.recovery_codes_made": "made new recovery codes",
  "auth.recovery_code_used": "used a recovery code",
  "auth.identity_linked": "linked single sign-on",
  "key.created": "created the API key {name}",
  "key.revoked": "revoked the API key {name}",
  "invitation.created": "invited {email|someone}",
  "invitation.revoked": "revoked the invitation of {email|someone}",
  "workspace.created": "created the workspace {name}",
  "workspace.updated": "changed a workspace",
  "workspace.settings_updated": "changed a workspace's settings",
  "workspace.erased": "erased a workspace",
  "member.added": "added {user} to a workspace",
  "member.updated": "changed the role of {user}",
  "member.removed": "removed {user} from a workspace",
  "domain.added": "added the domain {host}",
  "domain.verified": "verified the domain {host}",
  "domain.updated": "changed the domain {host}",
  "domain.removed": "removed the domain {host}",
  "webhook.created": "created a webhook to {host}",
  "webhook.updated": "changed the webhook to {host}",
  "webhook.deleted": "deleted the webhook to {host}",
  "utm_preset.set": "saved the UTM preset {name}",
  "utm_preset.deleted": "deleted the UTM preset {name}",
  "link.created": "created {link}",
  "link.updated": "edited {link}",
  "link.deleted": "deleted {link}",
  "link.restored": "restored {link}",
  "link.used_up": "closed {link} at its click limit",
  "link.expired": "closed {link} at its expiry",
  "link.blocked": "blocked {link}",
  "link.warned": "put a warning on {link}",
  "link.cleared": "cleared {link}",
  "link.reports_closed": "closed the reports on {link}",
  "link.shared": "shared the statistics of {link}",
  "link.unshared": "stopped sharing the statistics of {link}",
  "link.erased": "erased {link}",
  "link.clicks_erased": "erased the clicks of {link}",
  "clicks.imported": "imported clicks",
};

export function actorOf(entry: Entry): string {
  if (entry.actor_id) return entry.actor_email ?? "An erased user";
  if (!entry.request_id) return "The system";
  if (entry.link_id && entry.workspace_id === ANONYMOUS_WORKSPACE) return "Someone with no account";
  // These may come from a command or from someone who is not signed in, and the entry does not say which.
  return /^auth\.|^(user|workspace)\.created$|^member\.added$/.test(entry.kind) ? "Someone" : "A command";
}

function templateOf(entry: Entry): string {
  const kind: string = entry.kind;
  const turned = (name: string): boolean => valuesOf(entry.old)[name] !== valuesOf(entry.new)[name];
  if (kind === "user.updated" && turned("banned"))
    return valuesOf(entry.new).banned ? "banned {user}" : "lifted the ban on {user}";
  if (kind === "link.updated" && turned("disabled"))
    return valuesOf(entry.new).disabled ? "disabled {link}" : "enabled {link}";
  if (kind === "webhook.updated" && turned("enabled"))
    return `turned ${valuesOf(entry.new).enabled ? "on" : "off"} the webhook to {host}`;
  return phrases[kind] ?? kind;
}

export function valuesOf(values: unknown): Record<string, unknown> {
  return (values ?? {}) as Record<string, unknown>;
}

export interface Words {
  text: string;
  /** The value that they name, if they name one. */
  names?: string;
}

/** What the actor did. */
export function deedOf(entry: Entry): Words[] {
  const values = { ...valuesOf(entry.old), ...valuesOf(entry.new) };
  const isOwn = Boolean(entry.user_id) && entry.user_id === entry.actor_id;
  return templateOf(entry)
    .split(/[{}]/)
    .flatMap((part, index): Words[] => {
      if (index % 2 === 0) return [{ text: part }];
      const [name = "", standIn] = part.split("|");
      const named = (text: unknown, otherwise: string, names = name): Words =>
        typeof text === "string" ? { text, names } : { text: standIn ?? otherwise };
      if (name === "link") return [named(entry.slug && `/${entry.slug}`, "a link", "slug")];
      if (name === "user")
        return [isOwn ? { text: "themselves" } : named(entry.user_email, "an erased user")];
      if (name !== "account") return [named(values[name], "")];
      if (isOwn) return [{ text: "their account" }];
      return entry.user_email
        ? [{ text: "the account " }, named(entry.user_email, "", "email")]
        : [named(null, "an erased account")];
    });
}

/** Such as "TOTP enabled" for `totp_enabled`, with abbreviations in capitals. */
export function label(name: string): string {
  const text = name.replaceAll("_", " ").replace(/\b(url|id|totp|utm|txt)\b/g, (word) => word.toUpperCase());
  return text.charAt(0).toUpperCase() + text.slice(1);
}
