import { invalidOptions } from "../../protocol/errors.ts";
import type { Blobs } from "./blobs.ts";
import { FolderBlobs } from "./folder-blobs.ts";

const S3_URL = /^s3:\/\/([a-z\d][\w.-]*)(?:\/([^?#]*))?$/i;

/** The blobs that the option `files` names. Without it, a store uses its own. */
export async function openBlobs(location: string | undefined): Promise<Blobs | undefined> {
  if (location === undefined) return undefined;
  if (!/^s3:|:\/\//i.test(location)) return new FolderBlobs(location);
  const [, bucket, prefix = ""] = S3_URL.exec(location) ?? [];
  if (bucket === undefined) {
    // The message does not quote the URL, which may hold a password.
    const fix = "The endpoint goes in AWS_ENDPOINT_URL, and the credentials in the other AWS_* variables.";
    throw invalidOptions(`files (--files, ERRAND_FILES) must be a folder or s3://bucket/prefix. ${fix}`);
  }
  const { S3Blobs } = await import("./s3-blobs.ts");
  return new S3Blobs(bucket, prefix.replace(/^\/+|\/+$/g, ""));
}
