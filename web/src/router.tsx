// Every page. Only the links are in the first load.
import {
  createRootRoute,
  createRoute,
  createRouter,
  Link,
  lazyRouteComponent,
  Outlet,
  type RouteComponent,
} from "@tanstack/react-router";
import { LinksPage } from "./pages/links/LinksPage";
import { Shell } from "./shell/Shell";
import { Empty, Failed } from "./ui/states";
import { Toasts } from "./ui/toasts";

/** A page's state, as it stands in the address. */
export type Search = Record<string, string | undefined>;

const root = createRootRoute({
  validateSearch: (search): Search => search as Search,
  component: () => (
    <>
      <Outlet />
      <Toasts />
    </>
  ),
});
const shell = createRoute({ getParentRoute: () => root, id: "shell", component: Shell });

const outside = <Path extends string>(path: Path, component: RouteComponent) =>
  createRoute({ getParentRoute: () => root, path, component });
const inside = <Path extends string>(path: Path, component: RouteComponent) =>
  createRoute({ getParentRoute: () => shell, path, component });
const signin = () => import("./pages/signin");
const forAnyone = () => import("./pages/public");

export const router = createRouter({
  routeTree: root.addChildren([
    outside("/login", lazyRouteComponent(signin, "LoginPage")),
    outside("/challenge", lazyRouteComponent(signin, "ChallengePage")),
    outside("/setup", lazyRouteComponent(signin, "SetupPage")),
    outside("/signup", lazyRouteComponent(signin, "SignupPage")),
    outside("/confirm", lazyRouteComponent(signin, "ConfirmPage")),
    outside("/invitation", lazyRouteComponent(signin, "InvitationPage")),
    outside("/forgot", lazyRouteComponent(signin, "ForgotPage")),
    outside("/reset", lazyRouteComponent(signin, "ResetPage")),
    outside("/public/shorten", lazyRouteComponent(forAnyone, "ShortenPage")),
    outside("/public/manage", lazyRouteComponent(forAnyone, "ManagePage")),
    outside("/public/report", lazyRouteComponent(forAnyone, "ReportPage")),
    outside(
      "/shared",
      lazyRouteComponent(() => import("./pages/analytics/SharedPage"), "SharedPage"),
    ),
    shell.addChildren([
      inside("/", LinksPage),
      inside(
        "/links/$id",
        lazyRouteComponent(() => import("./pages/link/LinkPage"), "LinkPage"),
      ),
      inside(
        "/analytics",
        lazyRouteComponent(() => import("./pages/analytics/AnalyticsPage"), "AnalyticsPage"),
      ),
      inside(
        "/settings/$section",
        lazyRouteComponent(() => import("./pages/settings/SettingsPage"), "SettingsPage"),
      ),
      inside(
        "/transfer",
        lazyRouteComponent(() => import("./pages/transfer/TransferPage"), "TransferPage"),
      ),
      inside(
        "/admin/$section",
        lazyRouteComponent(() => import("./pages/admin/AdminPage"), "AdminPage"),
      ),
      inside(
        "/reference",
        lazyRouteComponent(() => import("./pages/reference/ReferencePage"), "ReferencePage"),
      ),
    ]),
  ]),
  basepath: new URL(document.baseURI).pathname,
  defaultPreload: "intent",
  scrollRestoration: true,
  // Values stay text: read as JSON, a search for 007 would be one for 7.
  parseSearch: (text) => Object.fromEntries(new URLSearchParams(text)),
  stringifySearch: (search) => {
    const text = new URLSearchParams(Object.entries(search).filter(([, value]) => value)).toString();
    return text && `?${text}`;
  },
  defaultErrorComponent: ({ error }) => <Failed error={error} retry={() => location.reload()} />,
  defaultNotFoundComponent: () => (
    <Empty title="There is no such page">
      <Link to="/" className="link">
        Go to your links
      </Link>
    </Empty>
  ),
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
