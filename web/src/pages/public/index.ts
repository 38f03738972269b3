// The pages for people with no account. They call only /api/v1/public/, since nothing else may be reachable.
export { ManagePage } from "./ManagePage";
export { ReportPage } from "./ReportPage";
export { ShortenPage } from "./ShortenPage";
