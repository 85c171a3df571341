import { Download, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../components/basics.tsx";
import { size } from "../components/format.ts";

interface FileBarProps {
  icon: LucideIcon;
  name: string;
  type: string;
  bytes?: number;
  busy?: boolean;
  onDownload(): void;
  /** More buttons. */
  children?: ReactNode;
}

export function FileBar({ icon: Icon, name, type, bytes, busy, onDownload, children }: FileBarProps): ReactNode {
  return (
    <div className="file">
      <Icon aria-hidden />
      <span className="grow">
        <strong>{name}</strong> <small>{[type, bytes !== undefined && size(bytes)].filter(Boolean).join(" · ")}</small>
      </span>
      {children}
      <Button icon={Download} look="quiet" aria-label={`Download ${name}`} disabled={busy} onClick={onDownload}>
        Download
      </Button>
    </div>
  );
}
