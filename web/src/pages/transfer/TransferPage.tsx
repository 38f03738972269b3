import type { ReactNode } from "react";
import { useMe } from "../../api/queries";
import { PageTitle } from "../../ui/layout";
import { Export } from "./Export";
import { Import } from "./Import";
import { RecentImports } from "./RecentImports";

export function TransferPage(): ReactNode {
  const canImport = useMe().can("links:write");
  return (
    <>
      <PageTitle title="Import and export" />
      {canImport && <Import />}
      {canImport && <RecentImports />}
      <Export />
    </>
  );
}
