import type { Readable } from "node:stream";
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListMultipartUploadsCommand,
  NoSuchKey,
  PutObjectCommand,
  S3Client,
  UploadPartCommand,
} from "@aws-sdk/client-s3";
import { type Blobs, MissingBlob } from "./blobs.ts";

/** S3 takes 10,000 parts of at least 5 MiB. Each thousand parts are that much larger, which allows 268 GiB. */
const PART_BYTES = 5 * 1024 * 1024;
const PARTS_PER_SIZE = 1000;

/** An object for each blob. AWS's own client finds the credentials, the region and the endpoint. */
export class S3Blobs implements Blobs {
  readonly name: string;
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;

  constructor(bucket: string, prefix: string) {
    const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
    const isOtherServer = Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL);
    // With a limit on sockets, slow downloads would hold up all others.
    const agent = { maxSockets: Infinity };
    this.name = `s3://${bucket}/${prefix}`;
    this.#bucket = bucket;
    this.#prefix = prefix && `${prefix}/`;
    this.#client = new S3Client({
      region: AWS_REGION || AWS_DEFAULT_REGION || (isOtherServer ? "us-east-1" : undefined),
      forcePathStyle: isOtherServer,
      followRegionRedirects: true,
      // Other servers lack AWS's newer checksums. Each request's body is signed with its SHA-256 anyway.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000, httpAgent: agent, httpsAgent: agent },
    });
  }

  /** It holds one part in memory at a time. */
  async write(id: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const object = this.#object(id);
    const Parts: CompletedPart[] = [];
    let UploadId: string | undefined;
    let [pending, length]: [Buffer[], number] = [[], 0];
    const sendPart = async (): Promise<void> => {
      const [Body, PartNumber] = [Buffer.concat(pending), Parts.length + 1];
      [pending, length] = [[], 0];
      UploadId ??= (await this.#client.send(new CreateMultipartUploadCommand(object))).UploadId;
      const { ETag } = await this.#client.send(new UploadPartCommand({ ...object, UploadId, PartNumber, Body }));
      Parts.push({ PartNumber, ETag });
    };
    for await (const chunk of chunks) {
      if (length >= PART_BYTES * (1 + Math.floor(Parts.length / PARTS_PER_SIZE))) await sendPart();
      pending.push(chunk);
      length += chunk.length;
    }
    if (UploadId === undefined) {
      await this.#client.send(new PutObjectCommand({ ...object, Body: Buffer.concat(pending) }));
    } else {
      await sendPart();
      await this.#client.send(new CompleteMultipartUploadCommand({ ...object, UploadId, MultipartUpload: { Parts } }));
    }
  }

  async *read(id: string, start: number, end: number): AsyncGenerator<Buffer> {
    const command = new GetObjectCommand({ ...this.#object(id), Range: `bytes=${start}-${end - 1}` });
    const { Body } = await this.#client.send(command).catch((error: unknown) => {
      throw error instanceof NoSuchKey ? new MissingBlob() : error;
    });
    yield* Body as Readable;
  }

  async delete(id: string): Promise<void> {
    const { Bucket, Key } = this.#object(id);
    const { Uploads = [] } = await this.#client.send(new ListMultipartUploadsCommand({ Bucket, Prefix: Key }));
    for (const { UploadId } of Uploads.filter((upload) => upload.Key === Key))
      await this.#client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
    await this.#client.send(new DeleteObjectCommand({ Bucket, Key }));
  }

  close(): void {
    this.#client.destroy();
  }

  #object(id: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + id };
  }
}
