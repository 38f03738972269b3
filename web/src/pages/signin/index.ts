export { ConfirmPage, SetupPage, SignupPage } from "./accounts";
export { InvitationPage } from "./InvitationPage";
export { ChallengePage, LoginPage } from "./login";
export { ForgotPage, ResetPage } from "./reset";
