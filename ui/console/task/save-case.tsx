import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../../components/action.ts";
import { Button, Problem } from "../../components/basics.tsx";
import { download } from "../../components/format.ts";
import { request, taskPath } from "../operator.ts";
import { shortId } from "../pieces.tsx";

/** Downloads the task as a file of cases for `errand eval`. */
export function SaveCase({ id }: { id: string }): ReactNode {
  const { busy, error, run } = useAction();
  const save = async (): Promise<void> =>
    download(`case-${shortId(id)}.yaml`, await (await request(taskPath(id, "case"))).blob());
  return (
    <>
      <Button icon={FlaskConical} look="quiet" disabled={busy} onClick={() => run(save)}>
        Save as a test case
      </Button>
      <Problem error={error} />
    </>
  );
}
