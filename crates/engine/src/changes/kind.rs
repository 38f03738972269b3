//! The kinds of entry in the change log.

use crate::named::named;

named! {
    #[schema(as = AuditKind)]
    pub enum Kind {
        InstanceCreated = "instance.created",
        SettingsUpdated = "instance.settings_updated",
        SigningKeyRotated = "instance.signing_key_rotated",
        SetupLinkMade = "instance.setup_link_made",
        PlanSet = "plan.set",
        PlanDeleted = "plan.deleted",
        UserCreated = "user.created",
        UserUpdated = "user.updated",
        UserErased = "user.erased",
        LoggedIn = "auth.logged_in",
        LoggedOut = "auth.logged_out",
        AttemptFailed = "auth.failed",
        FailureBurst = "auth.failure_burst",
        SessionRevoked = "auth.session_revoked",
        ResetRequested = "auth.reset_requested",
        PasswordReset = "auth.password_reset",
        PasswordChanged = "auth.password_changed",
        TotpEnabled = "auth.totp_enabled",
        TotpDisabled = "auth.totp_disabled",
        RecoveryCodesMade = "auth.recovery_codes_made",
        RecoveryCodeUsed = "auth.recovery_code_used",
        IdentityLinked = "auth.identity_linked",
        KeyCreated = "key.created",
        KeyRevoked = "key.revoked",
        InvitationCreated = "invitation.created",
        InvitationRevoked = "invitation.revoked",
        WorkspaceCreated = "workspace.created",
        WorkspaceUpdated = "workspace.updated",
        WorkspaceErased = "workspace.erased",
        MemberAdded = "member.added",
        MemberUpdated = "member.updated",
        MemberRemoved = "member.removed",
        LinkCreated = "link.created",
        LinkUpdated = "link.updated",
        LinkDeleted = "link.deleted",
        LinkRestored = "link.restored",
        LinkErased = "link.erased",
        ClicksErased = "link.clicks_erased",
        ClicksImported = "clicks.imported",
    }
}
